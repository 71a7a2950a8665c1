package portgui;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.List;

/** What a model.json holds, checked and ready to run. All threads share it. */
@SuppressWarnings("serial")
final class Network implements Serializable {
    private static final int FORMAT = 1;
    private static final String PRECISION = "float" + Float.SIZE;

    final Program program; // its last inputs and outputs are the states
    final int inputs;
    final int outputs;
    final int tile;
    final Workspaces workspaces;
    final String[] features; // a name for each input value, or none
    final boolean imputes;
    final String[] labels; // or null
    final boolean multilabel;
    private final boolean threshold;

    /** `expectedOrder` is that of the model that this one replaces, or null. */
    static Network read(InputStream stream, Object name, NameOrder expectedOrder)
            throws IOException {
        try {
            Fields file = Json.read(stream);
            Network network = new Network(file);
            if (expectedOrder != null) {
                new NameOrder(file).requireCompatible(expectedOrder);
            }
            return network;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("Cannot load " + name + ": " + e.getMessage(), e);
        }
    }

    private Network(Fields file) {
        checkKind(file);
        Layout layout = new Layout();
        program = Loader.load(file.get("graph", Fields.class), layout);
        tile = layout.tile();
        workspaces = new Workspaces(layout.slots());

        int states = file.integer("states");
        inputs = program.inputs.length - states;
        outputs = program.outputs.length - states;
        Fields.require(states >= 0 && inputs > 0 && outputs > 0, "it has no input or no output");
        for (int i = 0; i < states; i++) {
            boolean same = program.inputs[inputs + i].hasShape(program.outputs[outputs + i].shape);
            Fields.require(same, "a state changes its shape");
        }

        List<String> names = file.list("features", String.class);
        Fields.require(names.isEmpty() || names.size() == inputValues(), "its features do not fit");
        features = names.toArray(new String[0]);
        imputes = file.get("imputes", Boolean.class);

        if (file.is("classifier", null)) {
            labels = null;
            multilabel = false;
            threshold = false;
        } else {
            Fields classifier = file.get("classifier", Fields.class);
            labels = classifier.list("labels", String.class).toArray(new String[0]);
            threshold = classifier.is("rule", "threshold");
            Fields.require(threshold || classifier.is("rule", "largest"), "its rule is not known");
            multilabel = classifier.has("multilabel")
                    && classifier.get("multilabel", Boolean.class);
            Fields.require(!(multilabel && threshold), "a multilabel rule must be \"largest\"");
            int columns = program.outputs[0].size;
            boolean fit = threshold ? labels.length == 2 && columns == 1 : labels.length == columns;
            Fields.require(fit, "its labels do not fit its first output");
        }
    }

    private static void checkKind(Fields file) {
        Fields.require(file.is("kind", "portgui model"), "it is not a model.json from portgui");
        int format = file.integer("format");
        if (format != FORMAT) {
            throw new IllegalArgumentException("it has format " + format + ", and this code reads "
                    + "format " + FORMAT + "; use the jar that was exported with it");
        }
        if (!file.is("precision", PRECISION)) {
            throw new IllegalArgumentException("it is not a " + PRECISION + " model; export it "
                    + "with --precision " + PRECISION + ", or use its own jar");
        }
    }

    long inputValues() {
        long count = 0;
        for (int i = 0; i < inputs; i++) {
            count += program.inputs[i].size;
        }
        return count;
    }

    /** The label for one sample of the first output, or null if that holds NaN. */
    String label(float[] y, int from) {
        int best = 0;
        for (int i = 0; i < program.outputs[0].size; i++) {
            if (Float.isNaN(y[from + i])) {
                return null;
            }
            best = y[from + i] > y[from + best] ? i : best;
        }
        return labels[threshold && y[from] > 0.5 ? 1 : best];
    }

    /** The labels whose column of one sample is above 0.5, or null if the sample holds NaN. */
    String[] selectLabels(float[] y, int offset) {
        int count = 0;
        for (int i = 0; i < labels.length; i++) {
            if (Float.isNaN(y[offset + i])) {
                return null;
            }
            count += y[offset + i] > 0.5 ? 1 : 0;
        }
        String[] selected = new String[count];
        for (int i = 0, next = 0; next < count; i++) {
            if (y[offset + i] > 0.5) {
                selected[next++] = labels[i];
            }
        }
        return selected;
    }
}
