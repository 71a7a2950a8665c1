package portgui;

/** Copies its input. An integer that the model's precision may have rounded is an error. */
@SuppressWarnings("serial")
final class CheckRange implements Step {
    private final String layer;
    private final Tensor source;
    private final Tensor result;
    private final double low;
    private final double high;

    CheckRange(Node node) {
        layer = node.fields.get("layer", String.class);
        low = node.fields.get("low", Double.class);
        high = node.fields.get("high", Double.class);
        result = node.result(1);
        source = node.computed(0);
        Node.requireFit(result.hasShape(source.shape));
    }

    @Override
    public void run(Workspace work, int batch) {
        float[] x = work.flat(source);
        float[] y = work.writeFlat(result, batch);
        for (int i = 0; i < batch * result.size; i++) {
            if (x[i] <= low || x[i] >= high) {
                throw new IllegalArgumentException("Layer '" + layer + "' is exact for integers"
                        + " between " + (long) low + " and " + (long) high + ", but got " + x[i]
                        + ". A float64 port has the widest range.");
            }
            y[i] = x[i];
        }
    }
}
