package portgui;

import java.util.Arrays;

/** Convolution, as a matrix product with shifted planes or with the patch at each position. */
@SuppressWarnings("serial")
final class Conv implements Step {
    private final Tensor source;
    private final Tensor result;
    private final Window window;
    private final Affine affine;

    private Conv(Tensor source, Tensor result, Window window, Affine affine) {
        this.source = source;
        this.result = result;
        this.window = window;
        this.affine = affine;
    }

    static Step of(Node node) {
        Tensor result = node.result(3);
        Tensor source = node.computed(0);
        Tensor kernel = node.weight(1);
        Window window = new Window(node, source, result);
        Node.requireFit(window.fits(kernel, source.channels, result.channels));
        float[] bias = node.bias(result);
        return ConvByTaps.isFaster(source, result, window)
                ? new ConvByTaps(source, result, window, kernel.constant, bias, node.layout)
                : new Conv(source, result, window, new Affine(kernel.rows(), bias, node.layout));
    }

    @Override
    public void run(Workspace work, int batch) {
        if (affine.prefersPlanes(batch * result.positions)) {
            runOnPlanes(work, batch);
        } else {
            runOnPatches(work, batch);
        }
    }

    private void runOnPlanes(Workspace work, int batch) {
        int length = batch * result.positions;
        int total = affine.kernel.length;
        int atOnce = Math.min(total, Products.depthFor(length));
        float[][] x = work.planes(source);
        float[][] y = affine.startPlanes(work, result, batch);
        float[][] shifted = work.spare.get(atOnce, length);
        for (int first = 0; first < total; first += atOnce) {
            int depth = Math.min(atOnce, total - first);
            for (int k = first; k < first + depth; k++) {
                float[] plane = x[k % source.channels];
                window.shift(k / source.channels, plane, 0, shifted[k - first], batch);
            }
            work.products.addPlanes(affine.kernel, first, shifted, 0, depth, y, length);
        }
    }

    private void runOnPatches(Workspace work, int batch) {
        int rows = batch * result.positions;
        int channels = source.channels;
        float[] x = work.flat(source);
        float[] patches = work.patches.writeFlat(Math.multiplyExact(rows, affine.kernel.length));
        int at = 0;
        for (int sample = 0; sample < batch; sample++) {
            for (int position : window.table()) {
                if (position == Window.OUTSIDE) {
                    Arrays.fill(patches, at, at + channels, 0);
                } else {
                    int from = sample * source.size + position * channels;
                    System.arraycopy(x, from, patches, at, channels);
                }
                at += channels;
            }
        }
        affine.applyToRows(work, patches, rows, work.writeFlat(result, batch));
    }
}
