package portgui;

import java.util.Arrays;

/** The largest value, or the sum, of each window. */
@SuppressWarnings("serial")
final class Pool implements Step {
    private static final int MANY_CHANNELS = 16;

    private final Tensor source;
    private final Tensor result;
    private final Window window;
    private final Function combine;
    private final float neutral;

    Pool(Node node) {
        result = node.result(1);
        source = node.computed(0);
        window = new Window(node, source, result);
        Node.requireFit(source.channels == result.channels);
        String kind = node.fields.get("kind", String.class);
        Fields.require(kind.equals("max") || kind.equals("sum"), "its kind is not known");
        combine = kind.equals("max") ? Function.MAX : Function.ADD;
        neutral = kind.equals("max") ? Float.NEGATIVE_INFINITY : 0;
    }

    @Override
    public void run(Workspace work, int batch) {
        boolean suitsPlanes = work.hasPlanes(source) || result.channels < MANY_CHANNELS;
        if (suitsPlanes && window.prefersPlanes(batch)) {
            runOnPlanes(work, batch);
        } else {
            runFlat(work, batch);
        }
    }

    private void runOnPlanes(Workspace work, int batch) {
        int length = batch * result.positions;
        float[][] x = work.planes(source);
        float[][] y = work.writePlanes(result, batch);
        float[] shifted = work.spare.get(1, length)[0];
        for (int c = 0; c < result.channels; c++) {
            window.shift(0, x[c], neutral, y[c], batch);
            for (int tap = 1; tap < window.taps; tap++) {
                window.shift(tap, x[c], neutral, shifted, batch);
                combine.apply(y[c], shifted, shifted, y[c], length);
            }
        }
    }

    /** Lays out what each tap meets like the result, so that one long loop folds it in. */
    private void runFlat(Workspace work, int batch) {
        int count = batch * result.size;
        int channels = result.channels;
        int[] table = window.table();
        float[] x = work.flat(source);
        float[] y = work.writeFlat(result, batch);
        float[] spare = work.spare.get(1, count)[0];
        for (int tap = 0; tap < window.taps; tap++) {
            float[] met = tap == 0 ? y : spare;
            int at = 0;
            for (int sample = 0; sample < batch; sample++) {
                for (int i = tap; i < table.length; i += window.taps, at += channels) {
                    if (table[i] == Window.OUTSIDE) {
                        Arrays.fill(met, at, at + channels, neutral);
                    } else {
                        int from = sample * source.size + table[i] * channels;
                        System.arraycopy(x, from, met, at, channels);
                    }
                }
            }
            if (tap > 0) {
                combine.apply(y, met, met, y, count);
            }
        }
    }
}
