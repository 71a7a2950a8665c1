package portgui;

import static portgui.Hardware.mad;

/**
 * The curved functions, to within 3 units in the last place. Each reads x, may scribble on
 * `scale`, and writes y, which may be x.
 *
 * <p>All rest on exp(x) = 2^n * (1 + expm1(r)), where x = n * log(2) + r. One loop makes 2^n from
 * its bits, which older JITs cannot vectorise. A second does the arithmetic, which they can.
 */
final class Curves {
    private static final float LOG2_E = 1.44269504f;
    private static final float LOG_2_HIGH = 0.693145752f; // few bits, so n times it is exact
    private static final float LOG_2_LOW = 1.42860677e-6f;
    private static final float ROUNDER = 12583039f; // adding it leaves n + 127 in the last bits
    private static final float ORDINARY = 87; // below it, 2^n is a normal number

    private Curves() {}

    static void exp(float[] x, float[] scale, float[] y, int n) {
        split(x, 1, Float.POSITIVE_INFINITY, scale, y, n);
        for (int i = 0; i < n; i++) {
            y[i] = mad(scale[i], rest(y[i]), scale[i]);
        }
    }

    static void expm1(float[] x, float[] scale, float[] y, int n) {
        split(x, 1, Float.POSITIVE_INFINITY, scale, y, n);
        for (int i = 0; i < n; i++) {
            y[i] = mad(scale[i], rest(y[i]), scale[i] - 1);
        }
    }

    static void sigmoid(float[] x, float[] scale, float[] y, int n) {
        split(x, -1, Float.POSITIVE_INFINITY, scale, y, n);
        for (int i = 0; i < n; i++) {
            y[i] = 1 / mad(scale[i], rest(y[i]), scale[i] + 1);
        }
    }

    static void tanh(float[] x, float[] scale, float[] y, int n) {
        split(x, 2, 1e30f, scale, y, n);
        for (int i = 0; i < n; i++) {
            float expm1 = mad(scale[i], rest(y[i]), scale[i] - 1);
            y[i] = expm1 / (expm1 + 2);
        }
    }

    /** A ratio of polynomials, fitted between -4 and 4 to a relative error of 3e-9. */
    static float erf(float x) {
        if (Math.abs(x) >= 4) {
            return Math.signum(x);
        }
        double t = (double) x * x;
        double above = 1.12837916825 + t * (0.193049577964 + t * (0.0557814436383
                + t * (0.00423491633681 + t * (0.000411858315276 + t * 6.80701185682e-6))));
        double below = 1 + t * (0.504419142796 + t * (0.117574175068 + t * (0.016313599069
                + t * (0.00142372035621 + t * (7.26789295827e-5 + t * 2.61432455971e-7)))));
        return (float) (x * above / below);
    }

    /** Leaves factor * x in y, and its 2^n in `scale`. */
    private static void split(float[] x, float factor, float cap, float[] scale, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            float value = factor * x[i];
            if (Math.abs(value) < ORDINARY) {
                int bits = Float.floatToRawIntBits(mad(value, LOG2_E, ROUNDER));
                scale[i] = Float.intBitsToFloat(bits << 23);
                y[i] = value;
            } else {
                scale[i] = Math.min((float) Math.exp(value), cap);
                y[i] = 1e-20f; // too small to count; 0 would turn an infinite scale into NaN
            }
        }
    }

    /** expm1(r). */
    private static float rest(float x) {
        float n = mad(x, LOG2_E, ROUNDER) - ROUNDER;
        float r = mad(n, -LOG_2_LOW, mad(n, -LOG_2_HIGH, x));
        return mad(r * r, mad(tail(r), r, 0.5f), r);
    }

    private static float tail(float r) {
        return mad(mad(mad(0.0013933771f, r, 0.008363266f), r, 0.041666463f), r, 0.16666576f);
    }
}
