package portgui;

/** Softmax over the last axis. Each row is shifted by its own maximum, so nothing overflows. */
@SuppressWarnings("serial")
final class Softmax implements Step {
    private final Tensor source;
    private final Tensor result;

    Softmax(Node node) {
        result = node.result(1);
        source = node.computed(0);
        Node.requireFit(result.hasShape(source.shape));
    }

    @Override
    public void run(Workspace work, int batch) {
        int count = batch * result.size;
        int width = result.channels;
        float[] x = work.flat(source);
        float[] y = work.writeFlat(result, batch);
        for (int from = 0; from < count; from += width) {
            float largest = x[from];
            for (int i = from + 1; i < from + width; i++) {
                largest = x[i] > largest ? x[i] : largest; // NaN spreads through the sum
            }
            for (int i = from; i < from + width; i++) {
                y[i] = x[i] - largest;
            }
        }
        Curves.exp(y, work.spare.get(1, count)[0], y, count);
        for (int from = 0; from < count; from += width) {
            float total = Reduce.sum(y, from, 1, width);
            for (int i = from; i < from + width; i++) {
                y[i] /= total;
            }
        }
    }
}
