package portgui;

import java.io.Serializable;
import java.util.Arrays;

/** One sample's value: a constant, or what a step leaves in a workspace under its id. */
@SuppressWarnings("serial")
final class Tensor implements Serializable {
    private static final int MOST_VALUES = 1 << 29;
    private static final int MOST_AXES = 64;

    final int[] shape;
    final int size;
    final int channels; // the last axis
    final int positions; // all the other axes
    final int id;
    final float[] constant; // or null
    private float[][] rows;

    Tensor(int[] shape, int id, float[] constant) {
        this.shape = shape;
        this.id = id;
        this.constant = constant;
        size = sizeOf(shape);
        channels = shape.length == 0 ? 1 : shape[shape.length - 1];
        positions = size / channels;
    }

    static int sizeOf(int[] shape) {
        Fields.require(shape.length <= MOST_AXES, "a shape has too many axes");
        long size = 1;
        for (int length : shape) {
            size *= length;
            Fields.require(length > 0 && size <= MOST_VALUES, "a shape is empty or too large");
        }
        return (int) size;
    }

    /** The number of values that the axes from `axis` on span. */
    int span(int axis) {
        return sizeOf(Arrays.copyOfRange(shape, axis, shape.length));
    }

    boolean hasShape(int... wanted) {
        return Arrays.equals(shape, wanted);
    }

    /** The shape with `lengths` in place of one axis. */
    int[] replaceAxis(int axis, int... lengths) {
        int[] result = Arrays.copyOf(shape, shape.length - 1 + lengths.length);
        System.arraycopy(lengths, 0, result, axis, lengths.length);
        System.arraycopy(shape, axis + 1, result, axis + lengths.length, shape.length - axis - 1);
        return result;
    }

    int[] rowMajor() {
        int[] strides = new int[shape.length];
        for (int axis = 0; axis < strides.length; axis++) {
            strides[axis] = span(axis + 1);
        }
        return strides;
    }

    /** The distance between samples in the flat form. They all share a constant. */
    int sampleStride() {
        return constant == null ? size : 0;
    }

    /** A constant as one array for each position. */
    float[][] rows() {
        if (rows == null) {
            rows = new float[positions][];
            for (int k = 0; k < positions; k++) {
                rows[k] = Arrays.copyOfRange(constant, k * channels, (k + 1) * channels);
            }
        }
        return rows;
    }
}
