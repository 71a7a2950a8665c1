package portgui;

/** Removes one axis. Sums are kept in 64 bits, so that a long one stays accurate. */
@SuppressWarnings("serial")
final class Reduce implements Step {
    private enum Kind { SUM, PROD, MAX, MIN }

    private final Tensor source;
    private final Tensor result;
    private final Kind kind;
    private final int length;
    private final int inner;

    Reduce(Node node) {
        result = node.result(1);
        source = node.computed(0);
        kind = node.fields.choice("kind", Kind.values());
        int axis = node.fields.integer("axis");
        Node.requireFit(axis >= 0 && axis < source.shape.length);
        Node.requireFit(result.hasShape(source.replaceAxis(axis)));
        length = source.shape[axis];
        inner = source.span(axis + 1);
    }

    @Override
    public void run(Workspace work, int batch) {
        int outer = batch * result.size / inner;
        float[] y = work.writeFlat(result, batch);
        float[][] planes = inner == source.channels && work.hasPlanes(source)
                ? work.planes(source) : null;
        float[] x = planes == null ? work.flat(source) : null;
        for (int o = 0; o < outer; o++) {
            for (int i = 0; i < inner; i++) {
                y[o * inner + i] = planes != null
                        ? fold(planes[i], o * length, 1)
                        : fold(x, o * length * inner + i, inner);
            }
        }
    }

    private float fold(float[] x, int from, int stride) {
        if (kind == Kind.SUM) {
            return sum(x, from, stride, length);
        }
        float value = x[from];
        for (int i = 1; i < length; i++) {
            float next = x[from + i * stride];
            value = kind == Kind.PROD ? value * next
                    : kind == Kind.MAX ? Math.max(value, next) : Math.min(value, next);
        }
        return value;
    }

    static float sum(float[] x, int from, int stride, int count) {
        double total = 0;
        for (int i = 0; i < count; i++) {
            total += x[from + i * stride];
        }
        return (float) total;
    }
}
