package portgui;

import java.util.Arrays;

/** Copies what one tap of a window meets in a plane of the input to a plane like the output's. */
final class Shift {
    private static final int LONG_RUN = 10;

    private final int[] runs; // (to, from, length) for each, or null if they would be short
    private final int[] sources; // then this has the input position for each output position
    private final int[] gaps; // the output positions where the tap is outside

    /** A run passes over gaps where that makes it longer; they are filled in afterwards. */
    Shift(int[] positions) {
        int[] found = new int[3 * positions.length];
        int[] outside = new int[positions.length];
        int last = -3;
        int gapCount = 0;
        for (int to = 0; to < positions.length; to++) {
            int from = positions[to];
            if (from == Window.OUTSIDE) {
                outside[gapCount++] = to;
                positions[to] = 0;
                continue;
            }
            if (last < 0 || from - found[last + 1] != to - found[last]) {
                last += 3;
                found[last] = to;
                found[last + 1] = from;
            }
            found[last + 2] = to - found[last] + 1;
        }
        boolean areLong = (last / 3 + 1) * LONG_RUN <= positions.length;
        runs = areLong ? Arrays.copyOf(found, last + 3) : null;
        sources = areLong ? null : positions;
        gaps = Arrays.copyOf(outside, gapCount);
    }

    void copy(float[] x, int from, float outside, float[] y, int to) {
        if (runs != null) {
            for (int i = 0; i < runs.length; i += 3) {
                System.arraycopy(x, from + runs[i + 1], y, to + runs[i], runs[i + 2]);
            }
        } else {
            for (int i = 0; i < sources.length; i++) {
                y[to + i] = x[from + sources[i]];
            }
        }
        for (int gap : gaps) {
            y[to + gap] = outside;
        }
    }
}
