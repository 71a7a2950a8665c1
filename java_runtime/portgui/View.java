package portgui;

/** A strided read: it transposes, slices, reverses and repeats. */
@SuppressWarnings("serial")
final class View implements Step {
    private final Tensor result;
    private final Strided strided;

    View(Node node) {
        this(node.result(1), node.inputs[0], node.fields.integer("offset"),
                node.fields.integers("strides"));
    }

    View(Tensor result, Tensor source, int offset, int[] strides) {
        this.result = result;
        strided = new Strided(result.shape, source, offset, strides, result, 0, result.rowMajor());
    }

    @Override
    public void run(Workspace work, int batch) {
        strided.copy(work, work.writeFlat(result, batch), batch);
    }
}
