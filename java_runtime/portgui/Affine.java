package portgui;

import java.io.Serializable;
import java.util.Arrays;

/** x @ kernel + bias for many rows of x, by whichever route has the longest inner loop. */
@SuppressWarnings("serial")
final class Affine implements Serializable {
    private static final int CACHED_WEIGHTS = 1 << 16;
    private static final int PROBES = 64;

    final float[][] kernel;
    private final float[] bias;
    private final Narrow narrow; // or null

    Affine(float[][] kernel, float[] bias, Layout layout) {
        this.kernel = kernel;
        this.bias = bias;
        narrow = bias.length < Narrow.LIMIT ? new Narrow(kernel, bias, layout) : null;
    }

    boolean prefersPlanes(int rows) {
        return rows >= Narrow.LIMIT && rows > bias.length;
    }

    /** The planes of the result, holding the bias. */
    float[][] startPlanes(Workspace work, Tensor result, int batch) {
        float[][] y = work.writePlanes(result, batch);
        for (int n = 0; n < bias.length; n++) {
            Arrays.fill(y[n], 0, batch * result.positions, bias[n]);
        }
        return y;
    }

    void applyToRows(Workspace work, float[] x, int rows, float[] y) {
        int width = bias.length;
        if (narrow != null) {
            narrow.apply(x, rows, y);
        } else if (rows == 1) {
            System.arraycopy(bias, 0, y, 0, width);
            work.products.addSparse(x, 0, kernel, 0, kernel.length, y, width);
        } else {
            float[][] sums = sums(work, x, 0, rows);
            for (int row = 0; row < rows; row++) {
                System.arraycopy(sums[row], 0, y, row * width, width);
            }
        }
    }

    /** The results for the rows from x[at] on, an array for each, in the spare space. */
    float[][] sums(Workspace work, float[] x, int at, int rows) {
        int depth = kernel.length;
        int width = bias.length;
        float[][] sums = work.spare.get(rows, width);
        for (int row = 0; row < rows; row++) {
            System.arraycopy(bias, 0, sums[row], 0, width);
        }
        if (!isSparse(x, at, rows * depth)) {
            work.products.addRows(x, at, rows, kernel, depth, sums, width);
            return sums;
        }
        int block = Math.max(2 * Products.DEPTH, CACHED_WEIGHTS / width);
        for (int first = 0; first < depth; first += block) {
            int end = Math.min(depth, first + block);
            for (int row = 0; row < rows; row++) {
                work.products.addSparse(x, at + row * depth, kernel, first, end, sums[row], width);
            }
        }
        return sums;
    }

    /** Whether so many values are 0 that skipping them beats working on three rows at once. */
    private static boolean isSparse(float[] x, int at, int count) {
        int zeros = 0;
        for (int i = 0; i < PROBES; i++) {
            long fraction = i * 0x9E3779B9L & 0xFFFFFFFFL; // the golden ratio spreads them evenly
            zeros += x[at + (int) (fraction * count >>> 32)] == 0 ? 1 : 0;
        }
        return zeros > PROBES * 2 / 5;
    }
}
