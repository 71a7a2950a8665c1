package portgui;

import java.util.Arrays;

/** a[B, M, K] @ b[B, K, N], for operands that are known only at run time. */
@SuppressWarnings("serial")
final class MatMul implements Step {
    private final Tensor left;
    private final Tensor right;
    private final Tensor result;

    MatMul(Node node) {
        result = node.result(2);
        left = node.inputs[0];
        right = node.inputs[1];
        Node.requireFit(result.shape.length == 3);
        Node.requireFit(left.hasShape(result.shape[0], result.shape[1], left.channels));
        Node.requireFit(right.hasShape(result.shape[0], left.channels, result.channels));
    }

    @Override
    public void run(Workspace work, int batch) {
        int rows = result.shape[1];
        int depth = left.channels;
        int width = result.channels;
        float[] a = work.flat(left);
        float[] b = work.flat(right);
        float[] y = work.writeFlat(result, batch);
        float[][] terms = work.patches.writePlanes(depth, width);
        float[][] sums = work.spare.get(rows, width);
        int at = 0;
        for (int sample = 0; sample < batch; sample++) {
            for (int pair = 0; pair < result.shape[0]; pair++) {
                int fromA = sample * left.sampleStride() + pair * rows * depth;
                int fromB = sample * right.sampleStride() + pair * depth * width;
                for (int k = 0; k < depth; k++) {
                    System.arraycopy(b, fromB + k * width, terms[k], 0, width);
                }
                for (int row = 0; row < rows; row++) {
                    Arrays.fill(sums[row], 0, width, 0);
                }
                work.products.addRows(a, fromA, rows, terms, depth, sums, width);
                for (int row = 0; row < rows; row++, at += width) {
                    System.arraycopy(sums[row], 0, y, at, width);
                }
            }
        }
    }
}
