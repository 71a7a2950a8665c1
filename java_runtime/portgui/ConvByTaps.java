package portgui;

/**
 * Convolution for few positions and few filters, where neither makes a long loop. Each input
 * position is multiplied by all the taps side by side; each output then sums what its window meets.
 */
@SuppressWarnings("serial")
final class ConvByTaps implements Step {
    private static final int LOOP_OVERHEAD = 200; // in multiply-adds, as is the next
    private static final int SCALAR_COST = 15;

    private final Tensor source;
    private final Tensor result;
    private final Window window;
    private final Affine sideBySide;
    private final float[] bias;

    ConvByTaps(Tensor source, Tensor result, Window window, float[] kernel, float[] bias,
            Layout layout) {
        this.source = source;
        this.result = result;
        this.window = window;
        this.bias = bias;
        layout.reserve((long) kernel.length * Float.BYTES); // for a copy in another order
        int filters = bias.length;
        float[][] rows = new float[source.channels][window.taps * filters];
        for (int k = 0; k < kernel.length / filters; k++) {
            int to = k / source.channels * filters;
            System.arraycopy(kernel, k * filters, rows[k % source.channels], to, filters);
        }
        sideBySide = new Affine(rows, new float[window.taps * filters], layout);
    }

    /** It goes by one sample alone, since the two routes round differently. */
    static boolean isFaster(Tensor source, Tensor result, Window window) {
        double outputs = result.positions;
        double longest = Math.max(outputs, result.channels);
        double wide = (double) window.taps * result.channels;
        double direct = outputs * source.channels * (1 + LOOP_OVERHEAD / longest);
        double byTaps = source.size * (1 + LOOP_OVERHEAD / wide) + outputs * SCALAR_COST;
        return longest < LOOP_OVERHEAD && byTaps < 0.75 * direct; // a batch favours the other
    }

    @Override
    public void run(Workspace work, int batch) {
        int[] table = window.table();
        float[] x = work.flat(source);
        float[] y = work.writeFlat(result, batch);
        int at = 0;
        for (int sample = 0; sample < batch; sample++) {
            float[][] products = sideBySide.sums(work, x, sample * source.size, source.positions);
            for (int i = 0; i < table.length; i += window.taps, at += bias.length) {
                System.arraycopy(bias, 0, y, at, bias.length);
                for (int tap = 0; tap < window.taps; tap++) {
                    if (table[i + tap] != Window.OUTSIDE) {
                        add(products[table[i + tap]], tap * bias.length, y, at, bias.length);
                    }
                }
            }
        }
    }

    private static void add(float[] x, int from, float[] y, int to, int count) {
        for (int i = 0; i < count; i++) {
            y[to + i] += x[from + i];
        }
    }
}
