package portgui;

import java.io.Serializable;
import java.util.Arrays;

/** Which input position each tap of a convolution or a pooling meets, at each output position. */
@SuppressWarnings("serial")
final class Window implements Serializable {
    static final int OUTSIDE = -1;
    private static final int SHORT_PLANE = 48;

    final int taps;
    private final Tensor source;
    private final Tensor result;
    private final int[] size;
    private final int[] strides;
    private final int[] dilations;
    private final int[] before;
    // Worked out on first use, so that loading takes no memory that the file does not account for.
    private transient volatile int[] table;
    private transient volatile Shift[] shifts;

    Window(Node node, Tensor source, Tensor result) {
        this.source = source;
        this.result = result;
        Fields fields = node.fields.get("window", Fields.class);
        int axes = source.shape.length - 1;
        Node.requireFit(axes >= 1 && axes <= 3 && result.shape.length == axes + 1);
        size = perAxis(fields, "size", 1);
        strides = perAxis(fields, "strides", 1);
        dilations = perAxis(fields, "dilations", 1);
        before = perAxis(fields, "before", 0);
        taps = Tensor.sizeOf(size);
        long lines = result.positions / result.shape[axes - 1];
        node.layout.requireHeap((long) taps * result.positions * Integer.BYTES);
        node.layout.reserve(taps * (12 * lines + 128));
    }

    private int[] perAxis(Fields fields, String key, int least) {
        int[] values = fields.integers(key);
        Node.requireFit(values.length == source.shape.length - 1);
        for (int value : values) {
            Node.requireFit(value >= least);
        }
        return values;
    }

    /** Whether a kernel has the window's size, and then these axes. */
    boolean fits(Tensor kernel, int... channels) {
        int[] shape = Arrays.copyOf(size, size.length + channels.length);
        System.arraycopy(channels, 0, shape, size.length, channels.length);
        return kernel.hasShape(shape);
    }

    /** Whether planes are long enough to be worth a copy for each tap. */
    boolean prefersPlanes(int batch) {
        return batch * result.positions >= SHORT_PLANE;
    }

    /** The input position, or OUTSIDE, at [output position * taps + tap]. */
    int[] table() {
        int[] known = table;
        if (known == null) {
            known = new int[Math.multiplyExact(result.positions, taps)];
            for (int i = 0; i < known.length; i++) {
                known[i] = inputPosition(i / taps, i % taps);
            }
            table = known;
        }
        return known;
    }

    /** Copies what one tap meets in a plane of the input to a plane like the output's. */
    void shift(int tap, float[] x, float outside, float[] y, int batch) {
        Shift[] known = shifts;
        if (known == null) {
            known = planShifts();
            shifts = known;
        }
        for (int sample = 0; sample < batch; sample++) {
            known[tap].copy(x, sample * source.positions, outside, y, sample * result.positions);
        }
    }

    private Shift[] planShifts() {
        Shift[] planned = new Shift[taps];
        for (int tap = 0; tap < taps; tap++) {
            int[] positions = new int[result.positions];
            for (int to = 0; to < positions.length; to++) {
                positions[to] = inputPosition(to, tap);
            }
            planned[tap] = new Shift(positions);
        }
        return planned;
    }

    private int inputPosition(int position, int tap) {
        int found = 0;
        int span = 1;
        for (int axis = size.length - 1; axis >= 0; axis--) {
            long at = (long) (position % result.shape[axis]) * strides[axis] - before[axis]
                    + (long) (tap % size[axis]) * dilations[axis];
            if (at < 0 || at >= source.shape[axis]) {
                return OUTSIDE;
            }
            found += (int) at * span;
            span *= source.shape[axis];
            position /= result.shape[axis];
            tap /= size[axis];
        }
        return found;
    }
}
