package portgui;

/** Looks ids up along one axis of a table. Ids are truncated; one outside the table is an error. */
@SuppressWarnings("serial")
final class Gather implements Step {
    private final String layer;
    private final Tensor table;
    private final Tensor ids;
    private final Tensor result;
    private final int rows;
    private final int width;

    Gather(Node node) {
        layer = node.fields.get("layer", String.class);
        result = node.result(2);
        table = node.inputs[0];
        ids = node.inputs[1];
        int axis = node.fields.integer("axis");
        Node.requireFit(axis >= 0 && axis < table.shape.length);
        Node.requireFit(result.hasShape(table.replaceAxis(axis, ids.shape)));
        rows = table.shape[axis];
        width = table.span(axis + 1);
    }

    @Override
    public void run(Workspace work, int batch) {
        float[] values = work.flat(table);
        float[] chosen = work.flat(ids);
        float[] y = work.writeFlat(result, batch);
        int at = 0;
        for (int sample = 0; sample < batch; sample++) {
            int start = sample * table.sampleStride();
            for (int from = start; from < start + table.size; from += rows * width) {
                for (int i = 0; i < ids.size; i++, at += width) {
                    int row = row(chosen[sample * ids.sampleStride() + i]);
                    System.arraycopy(values, from + row * width, y, at, width);
                }
            }
        }
    }

    private int row(float id) {
        if (!(id > -1 && (int) id < rows)) {
            throw new IllegalArgumentException(
                    "Layer '" + layer + "' takes ids from 0 to " + (rows - 1) + ", but got " + id);
        }
        return (int) id;
    }
}
