package portgui;

import static portgui.Hardware.mad;

import java.io.Serializable;

/** x @ kernel + bias for too few columns to vectorise. Eight sums at a time stay in registers. */
@SuppressWarnings("serial")
final class Narrow implements Serializable {
    static final int LIMIT = 17;

    private final float[][] panels; // for eight columns each: the bias, then the kernel's rows
    private final int depth;
    private final int width;

    Narrow(float[][] kernel, float[] bias, Layout layout) {
        depth = kernel.length;
        width = bias.length;
        int count = (width + 7) / 8;
        layout.reserve(8L * count * (depth + 1) * Float.BYTES);
        panels = new float[count][Tensor.sizeOf(new int[] {depth + 1, 8})];
        for (int k = 0; k <= depth; k++) {
            float[] row = k == 0 ? bias : kernel[k - 1];
            for (int n = 0; n < width; n++) {
                panels[n / 8][8 * k + n % 8] = row[n];
            }
        }
    }

    /** It writes up to 7 values past the last row, into the slack of a buffer. */
    void apply(float[] x, int rows, float[] y) {
        for (int row = 0; row < rows; row++) {
            for (int i = 0; i < panels.length; i++) {
                eight(x, row * depth, depth, panels[i], y, row * width + 8 * i);
            }
        }
    }

    private static void eight(float[] x, int from, int depth, float[] w, float[] y, int to) {
        float a = w[0], b = w[1], c = w[2], d = w[3], e = w[4], f = w[5], g = w[6], h = w[7];
        for (int k = 0; k < depth; k++) {
            float value = x[from + k];
            a = mad(value, w[8 * k + 8], a);
            b = mad(value, w[8 * k + 9], b);
            c = mad(value, w[8 * k + 10], c);
            d = mad(value, w[8 * k + 11], d);
            e = mad(value, w[8 * k + 12], e);
            f = mad(value, w[8 * k + 13], f);
            g = mad(value, w[8 * k + 14], g);
            h = mad(value, w[8 * k + 15], h);
        }
        y[to] = a;
        y[to + 1] = b;
        y[to + 2] = c;
        y[to + 3] = d;
        y[to + 4] = e;
        y[to + 5] = f;
        y[to + 6] = g;
        y[to + 7] = h;
    }
}
