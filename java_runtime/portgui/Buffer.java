package portgui;

/**
 * A batch of one tensor's values, in either of two forms; the other is made when it is asked for.
 *
 * <p>The flat form is row-major. The planar form has one array for each channel, running over all
 * positions of all samples. The JIT vectorises a loop only if its arrays share one index, and well
 * only if the loop is long, so planes are what makes a layer with few channels fast.
 */
final class Buffer {
    private static final int BLOCK = 64; // rows transposed at a time
    private static final int SLACK = 7; // values past the flat form, which a step may scribble on

    private final Rows store = new Rows();
    private float[] flat = new float[0];
    private boolean hasFlat;
    private int size;
    private int planeCount; // 0 while there is no planar form

    float[] writeFlat(int count) {
        size = count;
        planeCount = 0;
        return claimFlat();
    }

    float[][] writePlanes(int channels, int length) {
        size = channels * length;
        hasFlat = false;
        planeCount = channels;
        return store.get(channels, length);
    }

    boolean hasPlanes(int channels) {
        return planeCount == channels;
    }

    float[] flat() {
        if (!hasFlat) {
            interleave(store.get(planeCount, size / planeCount), claimFlat());
        }
        return flat;
    }

    float[][] planes(int channels) {
        if (planeCount != channels) {
            float[] values = flat();
            planeCount = channels;
            separate(values, store.get(channels, size / channels));
        }
        return store.get(channels, size / channels);
    }

    private float[] claimFlat() {
        if (flat.length < size + SLACK) {
            flat = new float[size + SLACK];
        }
        hasFlat = true;
        return flat;
    }

    private void interleave(float[][] planes, float[] values) {
        int channels = planeCount;
        int length = size / channels;
        for (int from = 0; from < length; from += BLOCK) {
            int to = Math.min(length, from + BLOCK);
            for (int c = 0; c < channels; c++) {
                float[] plane = planes[c];
                for (int i = from, at = from * channels + c; i < to; i++, at += channels) {
                    values[at] = plane[i];
                }
            }
        }
    }

    private void separate(float[] values, float[][] planes) {
        int channels = planeCount;
        int length = size / channels;
        for (int from = 0; from < length; from += BLOCK) {
            int to = Math.min(length, from + BLOCK);
            for (int c = 0; c < channels; c++) {
                float[] plane = planes[c];
                for (int i = from, at = from * channels + c; i < to; i++, at += channels) {
                    plane[i] = values[at];
                }
            }
        }
    }
}
