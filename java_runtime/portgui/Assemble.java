package portgui;

import java.util.BitSet;
import java.util.List;

/** Strided writes of several parts, which together cover the result once. */
@SuppressWarnings("serial")
final class Assemble implements Step {
    private final Tensor result;
    private final Strided[] parts;

    Assemble(Node node) {
        List<Fields> places = node.fields.list("places", Fields.class);
        result = node.result(places.size());
        parts = new Strided[places.size()];
        BitSet written = new BitSet();
        long total = 0;
        for (int i = 0; i < parts.length; i++) {
            Tensor part = node.inputs[i];
            total += part.size;
            Node.requireFit(total <= result.size);
            parts[i] = new Strided(part.shape, part, 0, part.rowMajor(),
                    result, places.get(i).integer("offset"), places.get(i).integers("strides"));
            parts[i].mark(written);
        }
        Fields.require(written.cardinality() == result.size, "its parts leave a gap");
    }

    @Override
    public void run(Workspace work, int batch) {
        float[] y = work.writeFlat(result, batch);
        for (Strided part : parts) {
            part.copy(work, y, batch);
        }
    }
}
