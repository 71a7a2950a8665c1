package portgui;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Runs the samples in selftest.json, and compares with the answers recorded there. */
final class SelfTest {
    final int batch;
    final double tolerance;
    private final List<Fields> inputs;
    private final List<Fields> outputs;
    private final List<Fields> scales;

    SelfTest() throws IOException {
        try (InputStream stream = Model.resource("selftest.json")) {
            Fields file = Json.read(stream);
            batch = file.integer("batch");
            tolerance = file.get("tolerance", Double.class);
            inputs = file.list("inputs", Fields.class);
            outputs = file.list("outputs", Fields.class);
            scales = file.list("scales", Fields.class);
        }
    }

    /** The worst difference, each value on its own scale. */
    double error(Model model) {
        float[][] given = new float[inputs.size()][];
        for (int i = 0; i < given.length; i++) {
            given[i] = values(inputs.get(i));
        }
        float[][] results = model.stream(given, batch);
        double worst = 0;
        for (int index = 0; index < results.length; index++) {
            float[] actual = results[index];
            float[] expected = values(outputs.get(index));
            float[] scale = values(scales.get(index));
            Fields.require(expected.length == actual.length, "selftest.json is another model's");
            for (int i = 0; i < expected.length; i++) {
                if (Float.isFinite(expected[i]) || Float.isFinite(actual[i])) {
                    worst = Math.max(worst, Math.abs(actual[i] - expected[i]) / scale[i]);
                }
            }
        }
        return worst;
    }

    private static float[] values(Fields tensor) {
        return tensor.takeValues("data", Tensor.sizeOf(tensor.integers("shape")));
    }
}
