package portgui;

import static portgui.Hardware.mad;

/**
 * The inner loops of the matrix products: y += f[0] * x0 + f[1] * x1 + ..., term by term.
 *
 * <p>Their form is what the JIT of Java 11 and 17 still vectorises: no larger a body, one index for
 * all arrays, and a start at 0. It picks each loop's vector width from the lengths that it has seen
 * there, so the hot loops stand twice, and short rows cannot slow down long ones.
 */
final class Kernels {
    static final int PITCH = 48; // in f, from the factors of one sum to those of the next
    private static final int LONG = 150;

    private Kernels() {}

    /** Three terms, into each of the three sums u, v and w. */
    static void threeByThree(float[] f, int at, float[] x0, float[] x1, float[] x2,
            float[] u, float[] v, float[] w, int n) {
        float u0 = f[at], u1 = f[at + 1], u2 = f[at + 2];
        float v0 = f[at + PITCH], v1 = f[at + PITCH + 1], v2 = f[at + PITCH + 2];
        float w0 = f[at + 2 * PITCH], w1 = f[at + 2 * PITCH + 1], w2 = f[at + 2 * PITCH + 2];
        if (n >= LONG) {
            for (int j = 0; j < n; j++) {
                float a = x0[j], b = x1[j], c = x2[j], oldU = u[j], oldV = v[j], oldW = w[j];
                u[j] = mad(u2, c, mad(u1, b, mad(u0, a, oldU)));
                v[j] = mad(v2, c, mad(v1, b, mad(v0, a, oldV)));
                w[j] = mad(w2, c, mad(w1, b, mad(w0, a, oldW)));
            }
        } else {
            for (int j = 0; j < n; j++) {
                float a = x0[j], b = x1[j], c = x2[j], oldU = u[j], oldV = v[j], oldW = w[j];
                u[j] = mad(u2, c, mad(u1, b, mad(u0, a, oldU)));
                v[j] = mad(v2, c, mad(v1, b, mad(v0, a, oldV)));
                w[j] = mad(w2, c, mad(w1, b, mad(w0, a, oldW)));
            }
        }
    }

    static void six(float[] f, int at, float[] x0, float[] x1, float[] x2,
            float[] x3, float[] x4, float[] x5, float[] y, int n) {
        float f0 = f[at], f1 = f[at + 1], f2 = f[at + 2];
        float f3 = f[at + 3], f4 = f[at + 4], f5 = f[at + 5];
        if (n >= LONG) {
            for (int j = 0; j < n; j++) {
                float half = mad(f2, x2[j], mad(f1, x1[j], mad(f0, x0[j], y[j])));
                y[j] = mad(f5, x5[j], mad(f4, x4[j], mad(f3, x3[j], half)));
            }
        } else {
            for (int j = 0; j < n; j++) {
                float half = mad(f2, x2[j], mad(f1, x1[j], mad(f0, x0[j], y[j])));
                y[j] = mad(f5, x5[j], mad(f4, x4[j], mad(f3, x3[j], half)));
            }
        }
    }

    static void three(float[] f, int at, float[] x0, float[] x1, float[] x2, float[] y, int n) {
        float f0 = f[at], f1 = f[at + 1], f2 = f[at + 2];
        for (int j = 0; j < n; j++) {
            y[j] = mad(f2, x2[j], mad(f1, x1[j], mad(f0, x0[j], y[j])));
        }
    }

    static void one(float factor, float[] x, float[] y, int n) {
        for (int j = 0; j < n; j++) {
            y[j] = mad(factor, x[j], y[j]);
        }
    }
}
