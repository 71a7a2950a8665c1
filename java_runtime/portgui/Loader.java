package portgui;

import java.util.ArrayList;
import java.util.List;

/** Turns one graph of model.json into a program, trusting nothing in it. */
final class Loader {
    private static final int NO_ID = -1;
    private static final int[] SCALAR = {};

    private final Layout layout;
    private final List<Tensor> inputs = new ArrayList<>();
    private final List<Tensor[]> values = new ArrayList<>(); // by node; a loop has several
    private final List<Boolean> loops = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();
    private final List<Tensor[]> reads = new ArrayList<>();
    private final List<Tensor[]> writes = new ArrayList<>();

    private Loader(Layout layout) {
        this.layout = layout;
    }

    static Program load(Fields graph, Layout layout) {
        return new Loader(layout).program(graph);
    }

    private Program program(Fields graph) {
        for (Fields node : graph.list("nodes", Fields.class)) {
            try {
                String op = node.get("op", String.class);
                values.add(op.equals("loop") ? step(op, node) : new Tensor[] {value(op, node)});
                loops.add(op.equals("loop"));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("node " + values.size() + ": " + e.getMessage());
            }
        }
        Tensor[] given = inputs.toArray(new Tensor[0]);
        Tensor[] outputs = tensors(graph.integers("outputs"));
        for (int i = 0; i < outputs.length; i++) {
            outputs[i] = computed(outputs[i]);
        }
        reads.add(0, new Tensor[0]); // the caller writes first
        writes.add(0, given);
        reads.add(outputs); // and reads last
        writes.add(new Tensor[0]);
        layout.plan(reads, writes);
        return new Program(given, steps.toArray(new Step[0]), outputs);
    }

    private Tensor value(String op, Fields node) {
        int[] shape = node.integers("shape");
        int size = Tensor.sizeOf(shape);
        switch (op) {
            case "input":
                inputs.add(layout.newTensor(shape));
                return inputs.get(inputs.size() - 1);
            case "weight":
                return new Tensor(shape, NO_ID, node.takeValues("data", size));
            case "fill":
                float[] number = node.takeValues("data", 1);
                return size == 1 ? new Tensor(shape, NO_ID, number)
                        : spread(new Tensor(SCALAR, NO_ID, number), shape, new int[shape.length]);
            case "reshape":
                Tensor source = computed(tensors(onlyInput(node))[0]);
                Node.requireFit(source.size == size);
                return new Tensor(shape, source.id, null);
            case "result":
                Tensor[] results = made(onlyInput(node)[0], true);
                int index = node.integer("index");
                Node.requireFit(index >= 0 && index < results.length);
                Node.requireFit(results[index].hasShape(shape));
                return results[index];
            default:
                return step(op, node)[0];
        }
    }

    private Tensor[] step(String op, Fields fields) {
        Node node = new Node(fields, tensors(fields.integers("inputs")), this, layout);
        Step step = construct(op, node);
        add(step, node.inputs, node.results);
        return node.results;
    }

    private static Step construct(String op, Node node) {
        switch (op) {
            case "view": return new View(node);
            case "assemble": return new Assemble(node);
            case "map": return new Elementwise(node);
            case "reduce": return new Reduce(node);
            case "softmax": return new Softmax(node);
            case "gather": return new Gather(node);
            case "checkrange": return new CheckRange(node);
            case "dense": return new Dense(node);
            case "matmul": return new MatMul(node);
            case "conv": return Conv.of(node);
            case "depthwise": return new Depthwise(node);
            case "pool": return new Pool(node);
            case "loop": return new Loop(node);
            default: throw new IllegalArgumentException("its op is not known");
        }
    }

    Tensor computed(Tensor tensor) {
        return tensor.constant == null ? tensor : spread(tensor, tensor.shape, tensor.rowMajor());
    }

    private Tensor spread(Tensor constant, int[] shape, int[] strides) {
        Tensor result = layout.newTensor(shape);
        add(new View(result, constant, 0, strides), new Tensor[0], new Tensor[] {result});
        return result;
    }

    private void add(Step step, Tensor[] read, Tensor[] written) {
        steps.add(step);
        reads.add(read);
        writes.add(written);
    }

    private static int[] onlyInput(Fields node) {
        int[] indices = node.integers("inputs");
        Fields.require(indices.length == 1, "it has the wrong number of inputs");
        return indices;
    }

    private Tensor[] tensors(int[] indices) {
        Tensor[] result = new Tensor[indices.length];
        for (int i = 0; i < result.length; i++) {
            result[i] = made(indices[i], false)[0];
        }
        return result;
    }

    private Tensor[] made(int index, boolean byLoop) {
        boolean known = index >= 0 && index < values.size() && loops.get(index) == byLoop;
        Fields.require(known, "it refers to a node that is not earlier, or of the wrong kind");
        return values.get(index);
    }
}
