package portgui;

/** The curved functions in double precision. Each reads x and writes y, which may be x. */
final class Curves {
    private Curves() {}

    static void exp(double[] x, double[] scratch, double[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = Math.exp(x[i]);
        }
    }

    static void expm1(double[] x, double[] scratch, double[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = expm1(x[i]);
        }
    }

    static void sigmoid(double[] x, double[] scratch, double[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = 1 / (1 + Math.exp(-x[i]));
        }
    }

    static void tanh(double[] x, double[] scratch, double[] y, int n) {
        for (int i = 0; i < n; i++) {
            double expm1 = expm1(-2 * Math.abs(x[i]));
            y[i] = Math.copySign(expm1 / (expm1 + 2), x[i]);
        }
    }

    /** The series exp(-x^2) * sum(2^k x^(2k + 1) / (2k + 1)!!), whose terms never cancel. */
    static double erf(double x) {
        if (Math.abs(x) >= 6) {
            return Math.signum(x);
        }
        double term = x;
        double sum = x;
        for (int odd = 3; Math.abs(term) > 1e-17 * Math.abs(sum); odd += 2) {
            term *= 2 * x * x / odd;
            sum += term;
        }
        double result = 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
        return Math.max(-1, Math.min(1, result));
    }

    /** Math.exp is several times faster than Math.expm1, and loses little away from 0. */
    private static double expm1(double x) {
        return Math.abs(x) < 0.03125 ? Math.expm1(x) : Math.exp(x) - 1;
    }
}
