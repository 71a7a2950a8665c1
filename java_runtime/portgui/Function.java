package portgui;

/** The elementwise functions, over arrays that share one index. Comparisons give 1 or 0. */
enum Function {
    ADD(2), SUB(2), MUL(2), DIV(2), POW(2), MAX(2), MIN(2), LESS(2), LESS_EQUAL(2), EQUAL(2),
    SELECT(3), ISNAN(1), NEG(1), ABS(1), FLOOR(1), RINT(1), SQRT(1), EXP(1), EXPM1(1), LOG(1),
    LOG1P(1), TANH(1), SIGMOID(1), ERF(1), SIN(1), COS(1);

    final int arity;

    Function(int arity) {
        this.arity = arity;
    }

    /** y = f(a, b, c). A function of one operand uses b as scratch space. */
    void apply(float[] a, float[] b, float[] c, float[] y, int n) {
        switch (this) {
            case ADD: add(a, b, y, n); break;
            case SUB: subtract(a, b, y, n); break;
            case MUL: multiply(a, b, y, n); break;
            case DIV: divide(a, b, y, n); break;
            case MAX: max(a, b, y, n); break;
            case MIN: min(a, b, y, n); break;
            case EXP: Curves.exp(a, b, y, n); break;
            case EXPM1: Curves.expm1(a, b, y, n); break;
            case TANH: Curves.tanh(a, b, y, n); break;
            case SIGMOID: Curves.sigmoid(a, b, y, n); break;
            default:
                for (int i = 0; i < n; i++) {
                    y[i] = valueAt(a[i], b[i], c[i]);
                }
        }
    }

    boolean takesNumber() {
        return this == ADD || this == MUL || this == MAX || this == MIN;
    }

    /** y = f(a, b), for a function that `takesNumber`. */
    void apply(float[] a, float b, float[] y, int n) {
        switch (this) {
            case ADD: add(a, b, y, n); break;
            case MUL: multiply(a, b, y, n); break;
            case MAX: max(a, b, y, n); break;
            default: min(a, b, y, n);
        }
    }

    private float valueAt(float a, float b, float c) {
        switch (this) {
            case POW: return a == 1 || a == -1 && Float.isInfinite(b) ? 1 : (float) Math.pow(a, b);
            case LESS: return a < b ? 1 : 0;
            case LESS_EQUAL: return a <= b ? 1 : 0;
            case EQUAL: return a == b ? 1 : 0;
            case SELECT: return a != 0 ? b : c;
            case ISNAN: return Float.isNaN(a) ? 1 : 0;
            case NEG: return -a;
            case ABS: return Math.abs(a);
            case FLOOR: return (float) Math.floor(a);
            case RINT: return (float) Math.rint(a);
            case SQRT: return (float) Math.sqrt(a);
            case LOG: return (float) Math.log(a);
            case LOG1P: return (float) Math.log1p(a);
            case ERF: return Curves.erf(a);
            case SIN: return (float) Math.sin(a);
            case COS: return (float) Math.cos(a);
            default: throw new AssertionError(this);
        }
    }

    // One method for each loop, so that the JIT profiles and vectorises each on its own.

    private static void add(float[] a, float[] b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = a[i] + b[i];
        }
    }

    private static void add(float[] a, float b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = a[i] + b;
        }
    }

    private static void subtract(float[] a, float[] b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = a[i] - b[i];
        }
    }

    private static void multiply(float[] a, float[] b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = a[i] * b[i];
        }
    }

    private static void multiply(float[] a, float b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = a[i] * b;
        }
    }

    private static void divide(float[] a, float[] b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = a[i] / b[i];
        }
    }

    private static void max(float[] a, float[] b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = Math.max(a[i], b[i]);
        }
    }

    private static void max(float[] a, float b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = Math.max(a[i], b);
        }
    }

    private static void min(float[] a, float[] b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = Math.min(a[i], b[i]);
        }
    }

    private static void min(float[] a, float b, float[] y, int n) {
        for (int i = 0; i < n; i++) {
            y[i] = Math.min(a[i], b);
        }
    }
}
