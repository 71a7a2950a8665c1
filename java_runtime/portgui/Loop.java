package portgui;

/** Runs a body once for each position along the first axis of its sequences. */
@SuppressWarnings("serial")
final class Loop implements Step {
    private final Program body;
    private final Tensor[] inputs; // the sequences, then the initial carried values
    private final Tensor[] results; // the last carried values, then the stacked emitted ones
    private final int sequences;
    private final int carried;
    private final int length;

    Loop(Node node) {
        body = Loader.load(node.fields.get("body", Fields.class), node.layout);
        inputs = node.inputs;
        sequences = node.fields.integer("sequences");
        carried = inputs.length - sequences;
        Node.requireFit(sequences > 0 && carried >= 0 && carried <= body.outputs.length);
        Node.requireFit(inputs.length == body.inputs.length && inputs[0].shape.length > 0);
        length = inputs[0].shape[0];
        for (int i = 0; i < inputs.length; i++) {
            int[] shape = body.inputs[i].shape;
            Node.requireFit(node.computed(i).hasShape(i < sequences ? stacked(shape) : shape));
        }
        results = new Tensor[body.outputs.length];
        for (int i = 0; i < results.length; i++) {
            int[] shape = body.outputs[i].shape;
            Node.requireFit(i >= carried || inputs[sequences + i].hasShape(shape));
            results[i] = node.layout.newTensor(i < carried ? shape : stacked(shape));
        }
        node.results = results;
    }

    private int[] stacked(int[] shape) {
        int[] result = new int[shape.length + 1];
        result[0] = length;
        System.arraycopy(shape, 0, result, 1, shape.length);
        return result;
    }

    @Override
    public void run(Workspace work, int batch) {
        for (int step = 0; step < length; step++) {
            for (int i = 0; i < sequences; i++) {
                int size = body.inputs[i].size;
                float[] slice = work.writeFlat(body.inputs[i], batch);
                copy(work.flat(inputs[i]), step * size, length * size, slice, 0, size, size, batch);
            }
            for (int i = 0; i < carried; i++) {
                Tensor current = step == 0 ? inputs[sequences + i] : results[i];
                work.copy(current, body.inputs[sequences + i], batch);
            }
            body.run(work, batch);
            for (int i = 0; i < carried; i++) {
                work.copy(body.outputs[i], results[i], batch);
            }
            for (int i = carried; i < results.length; i++) {
                int size = body.outputs[i].size;
                float[] emitted = work.flat(body.outputs[i]);
                float[] stack = work.writeFlat(results[i], batch);
                copy(emitted, 0, size, stack, step * size, length * size, size, batch);
            }
        }
    }

    private static void copy(float[] x, int from, int read, float[] y, int to, int write,
            int size, int batch) {
        for (int sample = 0; sample < batch; sample++) {
            System.arraycopy(x, from + sample * read, y, to + sample * write, size);
        }
    }
}
