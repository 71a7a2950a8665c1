package portgui;

import java.util.Arrays;

/** A function of operands that broadcast. It keeps the planar form if an operand is in it. */
@SuppressWarnings("serial")
final class Elementwise implements Step {
    private final Function function;
    private final Tensor result;
    private final Tensor[] operands;
    private final Strided[] broadcasts; // null for an operand that is whole as it is
    private final boolean takesNumber; // the second operand is one constant
    private final boolean suitsPlanes; // no operand is broadcast but along all positions

    Elementwise(Node node) {
        function = node.fields.choice("function", Function.values());
        result = node.result(function.arity);
        operands = node.inputs;
        broadcasts = new Strided[operands.length];
        boolean simple = true;
        for (int i = 0; i < operands.length; i++) {
            Tensor operand = operands[i];
            Strided broadcast = new Strided(
                    result.shape, operand, 0, strides(operand), result, 0, result.rowMajor());
            if (operand.sampleStride() != result.size) {
                broadcasts[i] = broadcast;
                simple &= operand.positions == 1;
            }
        }
        suitsPlanes = simple;
        takesNumber = function.takesNumber()
                && operands[1].constant != null && operands[1].size == 1;
    }

    private int[] strides(Tensor operand) {
        int[] strides = new int[result.shape.length];
        int missing = strides.length - operand.shape.length;
        Node.requireFit(missing >= 0);
        for (int axis = 0; axis < operand.shape.length; axis++) {
            if (operand.shape[axis] > 1) {
                Node.requireFit(operand.shape[axis] == result.shape[missing + axis]);
                strides[missing + axis] = operand.span(axis + 1);
            }
        }
        return strides;
    }

    @Override
    public void run(Workspace work, int batch) {
        if (suitsPlanes && meetsPlanes(work)) {
            runPlanar(work, batch);
            return;
        }
        int count = batch * result.size;
        float[] a = flat(work, 0, batch);
        if (takesNumber) {
            function.apply(a, operands[1].constant[0], work.writeFlat(result, batch), count);
        } else {
            float[] b = flat(work, 1, batch);
            float[] c = operands.length > 2 ? flat(work, 2, batch) : b;
            function.apply(a, b, c, work.writeFlat(result, batch), count);
        }
    }

    private boolean meetsPlanes(Workspace work) {
        for (int i = 0; i < operands.length; i++) {
            if (broadcasts[i] == null && work.hasPlanes(operands[i])) {
                return true;
            }
        }
        return false;
    }

    private float[] flat(Workspace work, int i, int batch) {
        if (i < operands.length && broadcasts[i] == null) {
            return work.flat(operands[i]);
        }
        float[] spare = work.spare.get(i + 1, batch * result.size)[i];
        if (i < operands.length) {
            broadcasts[i].copy(work, spare, batch);
        }
        return spare;
    }

    private void runPlanar(Workspace work, int batch) {
        int length = batch * result.positions;
        float[][] y = work.writePlanes(result, batch);
        for (int channel = 0; channel < result.channels; channel++) {
            float[] a = plane(work, 0, channel, batch);
            if (takesNumber) {
                function.apply(a, operands[1].constant[0], y[channel], length);
            } else {
                float[] b = plane(work, 1, channel, batch);
                float[] c = operands.length > 2 ? plane(work, 2, channel, batch) : b;
                function.apply(a, b, c, y[channel], length);
            }
        }
    }

    private float[] plane(Workspace work, int i, int channel, int batch) {
        if (i < operands.length && broadcasts[i] == null) {
            return work.planes(operands[i])[channel];
        }
        int positions = result.positions;
        float[] spare = work.spare.get(i + 1, batch * positions)[i];
        if (i < operands.length) {
            Tensor operand = operands[i];
            float[] values = work.flat(operand);
            int at = operand.size == 1 ? 0 : channel;
            if (operand.constant != null) {
                Arrays.fill(spare, 0, batch * positions, values[at]);
            } else {
                for (int s = 0; s < batch; s++) {
                    float value = values[s * operand.size + at];
                    Arrays.fill(spare, s * positions, (s + 1) * positions, value);
                }
            }
        }
        return spare;
    }
}
