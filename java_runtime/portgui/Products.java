package portgui;

/**
 * The matrix products: each adds scaled arrays of `terms` to arrays of `sums`.
 *
 * <p>Every route adds the terms one by one, in order, so all give the same bits. A sample's answer
 * therefore never depends on its batch, or on the number of threads.
 */
final class Products {
    static final int DEPTH = Kernels.PITCH; // the most terms taken at a time
    private static final int CACHED_VALUES = 1 << 16;

    private final float[] factors = new float[3 * DEPTH]; // for three sums
    private final Rows zeros = new Rows();
    private float[] nonzero = new float[DEPTH];
    private int[] picked = new int[DEPTH];

    /** How many terms of this length to take at a time, so that they stay in cache. */
    static int depthFor(int length) {
        return Math.max(6, Math.min(DEPTH, CACHED_VALUES / length / 6 * 6));
    }

    /** sums[i] += weights[first + k][i] * terms[offset + k], for k up to a depth of DEPTH. */
    void addPlanes(float[][] weights, int first, float[][] terms, int offset, int depth,
            float[][] sums, int length) {
        int count = weights[first].length;
        for (int i = 0; i < count; i += 3) {
            int second = Math.min(i + 1, count - 1);
            int third = Math.min(i + 2, count - 1);
            for (int k = 0; k < depth; k++) {
                float[] row = weights[first + k];
                factors[k] = row[i];
                factors[DEPTH + k] = row[second];
                factors[2 * DEPTH + k] = row[third];
            }
            addGroup(terms, offset, depth, sums, i, count - i, length);
        }
    }

    /** sums[i] += x[at + i * depth + k] * terms[k], for each of `count` rows of x. */
    void addRows(float[] x, int at, int count, float[][] terms, int depth,
            float[][] sums, int length) {
        for (int first = 0; first < depth; first += DEPTH) {
            int part = Math.min(DEPTH, depth - first);
            for (int i = 0; i < count; i += 3) {
                for (int r = 0; r < Math.min(3, count - i); r++) {
                    System.arraycopy(x, at + (i + r) * depth + first, factors, r * DEPTH, part);
                }
                addGroup(terms, first, part, sums, i, count - i, length);
            }
        }
    }

    /** sum += x[at + k] * terms[k], for k from `first` to `end`. Zeros in x cost nothing. */
    void addSparse(float[] x, int at, float[][] terms, int first, int end,
            float[] sum, int length) {
        if (picked.length < end - first) {
            picked = new int[end - first];
            nonzero = new float[end - first];
        }
        float[] values = nonzero;
        int[] indices = picked;
        int count = 0;
        for (int k = first; k < end; k++) {
            float value = x[at + k];
            values[count] = value;
            indices[count] = k;
            long magnitude = Double.doubleToRawLongBits(value) & Long.MAX_VALUE;
            count += (int) (-magnitude >>> 63); // a branch here would be mispredicted
        }
        addPicked(values, 0, terms, count, sum, length);
    }

    /** sum += values[at + k] * terms[offset + k], for k up to a depth of DEPTH. */
    void addAll(float[] values, int at, float[][] terms, int offset, int depth,
            float[] sum, int length) {
        for (int k = 0; k < depth; k++) {
            picked[k] = offset + k;
        }
        addPicked(values, at, terms, depth, sum, length);
    }

    /** Adds to three sums from sums[i] on, or to those that are left. */
    private void addGroup(float[][] terms, int offset, int depth, float[][] sums, int i, int left,
            int length) {
        if (left < 3) {
            for (int r = 0; r < left; r++) {
                addAll(factors, r * DEPTH, terms, offset, depth, sums[i + r], length);
            }
            return;
        }
        for (int k = 0; k < depth; k += 3) {
            float[] second = k + 1 < depth ? terms[offset + k + 1] : nothing(k + 1, length);
            float[] third = k + 2 < depth ? terms[offset + k + 2] : nothing(k + 2, length);
            Kernels.threeByThree(factors, k, terms[offset + k], second, third,
                    sums[i], sums[i + 1], sums[i + 2], length);
        }
    }

    /** Makes term k of a group one that adds nothing. */
    private float[] nothing(int k, int length) {
        factors[k] = factors[DEPTH + k] = factors[2 * DEPTH + k] = 0;
        return zeros.get(1, length)[0];
    }

    private void addPicked(float[] values, int at, float[][] terms, int count,
            float[] sum, int length) {
        int[] p = picked;
        int k = 0;
        for (; k + 6 <= count; k += 6) {
            Kernels.six(values, at + k, terms[p[k]], terms[p[k + 1]], terms[p[k + 2]],
                    terms[p[k + 3]], terms[p[k + 4]], terms[p[k + 5]], sum, length);
        }
        if (k + 3 <= count) {
            Kernels.three(values, at + k, terms[p[k]], terms[p[k + 1]], terms[p[k + 2]],
                    sum, length);
            k += 3;
        }
        for (; k < count; k++) {
            Kernels.one(values[at + k], terms[p[k]], sum, length);
        }
    }
}
