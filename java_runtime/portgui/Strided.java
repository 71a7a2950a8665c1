package portgui;

import java.io.Serializable;
import java.util.Arrays;
import java.util.BitSet;

/** A copy from one strided arrangement of values to another, checked to stay inside both. */
@SuppressWarnings("serial")
final class Strided implements Serializable {
    private static final int LONG_RUN = 8;

    private final Tensor source;
    private final int sourceOffset;
    private final int targetOffset;
    private final int targetSize;
    private final int[] lengths; // of the axes, with neighbours merged where they run on
    private final int[] sourceSteps;
    private final int[] targetSteps;
    private final int last;

    Strided(int[] shape, Tensor source, int sourceOffset, int[] sourceStrides,
            Tensor target, int targetOffset, int[] targetStrides) {
        requireInside(shape, sourceOffset, sourceStrides, source.size);
        requireInside(shape, targetOffset, targetStrides, target.size);
        this.source = source;
        this.sourceOffset = sourceOffset;
        this.targetOffset = targetOffset;
        targetSize = target.size;
        lengths = new int[shape.length + 1];
        sourceSteps = new int[lengths.length];
        targetSteps = new int[lengths.length];
        lengths[0] = 1;
        int at = 0;
        for (int axis = 0; axis < shape.length; axis++) {
            long length = shape[axis];
            if (length == 1) {
                continue;
            }
            boolean runsOn = sourceSteps[at] == length * sourceStrides[axis]
                    && targetSteps[at] == length * targetStrides[axis];
            if (!runsOn && lengths[at] > 1) {
                lengths[++at] = 1;
            }
            lengths[at] *= shape[axis];
            sourceSteps[at] = sourceStrides[axis];
            targetSteps[at] = targetStrides[axis];
        }
        last = at;
    }

    private static void requireInside(int[] shape, int offset, int[] strides, int size) {
        Node.requireFit(strides.length == shape.length);
        long lowest = offset;
        long highest = offset;
        for (int axis = 0; axis < shape.length; axis++) {
            long reach = (shape[axis] - 1L) * strides[axis];
            lowest += Math.min(0, reach);
            highest += Math.max(0, reach);
        }
        Fields.require(lowest >= 0 && highest < size, "it reaches outside a tensor");
    }

    void copy(Workspace work, float[] target, int batch) {
        float[] values = work.flat(source);
        for (int sample = 0; sample < batch; sample++) {
            int from = sample * source.sampleStride() + sourceOffset;
            walk(0, values, from, target, sample * targetSize + targetOffset);
        }
    }

    private void walk(int axis, float[] x, int from, float[] y, int to) {
        int length = lengths[axis];
        int read = sourceSteps[axis];
        int write = targetSteps[axis];
        if (axis < last) {
            for (int i = 0; i < length; i++) {
                walk(axis + 1, x, from + i * read, y, to + i * write);
            }
        } else if (length >= LONG_RUN && write == 1 && read == 1) {
            System.arraycopy(x, from, y, to, length);
        } else if (length >= LONG_RUN && write == 1 && read == 0) {
            Arrays.fill(y, to, to + length, x[from]);
        } else {
            for (int i = 0; i < length; i++) {
                y[to + i * write] = x[from + i * read];
            }
        }
    }

    /** Marks the places of the target that the copy writes. */
    void mark(BitSet written) {
        mark(written, 0, targetOffset);
    }

    private void mark(BitSet written, int axis, int at) {
        if (axis > last) {
            written.set(at);
        } else if (axis == last && targetSteps[axis] == 1) {
            written.set(at, at + lengths[axis]);
        } else {
            for (int i = 0; i < lengths[axis]; i++) {
                mark(written, axis + 1, at + i * targetSteps[axis]);
            }
        }
    }
}
