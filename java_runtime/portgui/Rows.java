package portgui;

import java.util.Arrays;

/** Reusable arrays, which grow as needed and never shrink. */
final class Rows {
    private float[][] rows = new float[0][];
    private int sureCount;
    private int sureLength;

    /** At least `count` arrays of at least `length` values, with whatever was left in them. */
    float[][] get(int count, int length) {
        if (count > sureCount || length > sureLength) {
            grow(count, length);
        }
        return rows;
    }

    private void grow(int count, int length) {
        if (rows.length < count) {
            rows = Arrays.copyOf(rows, count);
        }
        for (int i = 0; i < count; i++) {
            if (rows[i] == null || rows[i].length < length) {
                rows[i] = new float[length];
            }
        }
        sureCount = count;
        sureLength = length;
    }
}
