package portgui;

/** A node of model.json while it is being loaded: what the constructor of a step is given. */
final class Node {
    final Fields fields;
    final Layout layout;
    final Tensor[] inputs;
    Tensor[] results = {};
    private final Loader loader;

    Node(Fields fields, Tensor[] inputs, Loader loader, Layout layout) {
        this.fields = fields;
        this.inputs = inputs;
        this.loader = loader;
        this.layout = layout;
    }

    static void requireFit(boolean condition) {
        Fields.require(condition, "its shapes do not fit together");
    }

    /** The node's one result, once it is known to have `inputCount` inputs. */
    Tensor result(int inputCount) {
        Fields.require(inputs.length == inputCount, "it has the wrong number of inputs");
        results = new Tensor[] {layout.newTensor(fields.integers("shape"))};
        return results[0];
    }

    /** An input with a buffer of its own: a constant is first repeated for each sample. */
    Tensor computed(int index) {
        inputs[index] = loader.computed(inputs[index]);
        return inputs[index];
    }

    float[] bias(Tensor result) {
        requireFit(inputs[2].hasShape(result.channels));
        return weight(2).constant;
    }

    Tensor weight(int index) {
        Fields.require(inputs[index].constant != null, "its kernel and bias must be weights");
        return inputs[index];
    }
}
