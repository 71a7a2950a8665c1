package portgui;

/** x @ kernel + bias, along the last axis. */
@SuppressWarnings("serial")
final class Dense implements Step {
    private final Tensor source;
    private final Tensor result;
    private final Affine affine;

    Dense(Node node) {
        result = node.result(3);
        source = node.computed(0);
        int last = source.shape.length - 1;
        Node.requireFit(last >= 0 && result.hasShape(source.replaceAxis(last, result.channels)));
        Node.requireFit(node.inputs[1].hasShape(source.channels, result.channels));
        affine = new Affine(node.weight(1).rows(), node.bias(result), node.layout);
    }

    @Override
    public void run(Workspace work, int batch) {
        int rows = batch * result.positions;
        if (!affine.prefersPlanes(rows)) {
            affine.applyToRows(work, work.flat(source), rows, work.writeFlat(result, batch));
            return;
        }
        float[][] x = work.planes(source);
        float[][] y = affine.startPlanes(work, result, batch);
        int atOnce = Products.depthFor(rows);
        for (int first = 0; first < source.channels; first += atOnce) {
            int depth = Math.min(atOnce, source.channels - first);
            work.products.addPlanes(affine.kernel, first, x, first, depth, y, rows);
        }
    }
}
