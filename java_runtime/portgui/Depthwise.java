package portgui;

import static portgui.Hardware.mad;

import java.util.Arrays;

/** Convolution of each channel with a kernel of its own. */
@SuppressWarnings("serial")
final class Depthwise implements Step {
    private final Tensor source;
    private final Tensor result;
    private final Window window;
    private final float[][] kernel; // by tap
    private final float[] bias;

    Depthwise(Node node) {
        result = node.result(3);
        source = node.computed(0);
        window = new Window(node, source, result);
        Node.requireFit(source.channels == result.channels);
        Node.requireFit(window.fits(node.weight(1), result.channels));
        kernel = node.weight(1).rows();
        bias = node.bias(result);
    }

    @Override
    public void run(Workspace work, int batch) {
        if (window.prefersPlanes(batch)) {
            runOnPlanes(work, batch);
        } else {
            runFlat(work, batch);
        }
    }

    private void runOnPlanes(Workspace work, int batch) {
        int length = batch * result.positions;
        int atOnce = Math.min(Products.DEPTH, window.taps);
        float[][] x = work.planes(source);
        float[][] y = work.writePlanes(result, batch);
        float[][] shifted = work.spare.get(atOnce, length);
        float[] factors = work.patches.writeFlat(atOnce);
        for (int c = 0; c < bias.length; c++) {
            Arrays.fill(y[c], 0, length, bias[c]);
            for (int first = 0; first < window.taps; first += atOnce) {
                int depth = Math.min(atOnce, window.taps - first);
                for (int k = 0; k < depth; k++) {
                    window.shift(first + k, x[c], 0, shifted[k], batch);
                    factors[k] = kernel[first + k][c];
                }
                work.products.addAll(factors, 0, shifted, 0, depth, y[c], length);
            }
        }
    }

    private void runFlat(Workspace work, int batch) {
        int channels = bias.length;
        int[] table = window.table();
        float[] x = work.flat(source);
        float[] y = work.writeFlat(result, batch);
        for (int row = 0; row < batch * result.positions; row++) {
            int to = row * channels;
            System.arraycopy(bias, 0, y, to, channels);
            for (int tap = 0; tap < window.taps; tap++) {
                int position = table[row % result.positions * window.taps + tap];
                if (position != Window.OUTSIDE) {
                    int from = row / result.positions * source.size + position * channels;
                    float[] weights = kernel[tap];
                    for (int c = 0; c < channels; c++) {
                        y[to + c] = mad(weights[c], x[from + c], y[to + c]);
                    }
                }
            }
        }
    }
}
