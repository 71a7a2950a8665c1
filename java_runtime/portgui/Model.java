package portgui;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * A trained network. Each sample is flat and row-major, with its axes in the original's order.
 *
 * <p>A stateless model is thread-safe. A stateful one is a single stream, for one thread at a time.
 * Bad input throws IllegalArgumentException.
 */
@SuppressWarnings("serial")
public final class Model implements Serializable {
    private final Network network;
    private final Runner runner;

    private Model(Network network, int threads) {
        this.network = network;
        runner = new Runner(network, threads);
    }

    /** Loads the model.json that was packed with this class. Load it once, and keep it. */
    public static Model load() {
        try (InputStream stream = resource("model.json")) {
            return new Model(Network.read(stream, "model.json", null), 1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Loads another model.json of the same precision, such as that of a retrained model. Its layers
     * may differ, but it must not reorder the features, inputs, outputs or labels of the model that
     * was packed with this class.
     */
    public static Model load(Path file) throws IOException {
        Fields.require(file != null, "The path is null");
        try (InputStream packed = Model.class.getResourceAsStream("model.json");
                InputStream stream = Files.newInputStream(file)) {
            NameOrder expectedOrder = packed == null ? null : NameOrder.read(packed);
            return new Model(Network.read(stream, file, expectedOrder), 1);
        }
    }

    /** The same model, spreading each large batch over up to this many threads. */
    public Model withThreads(int threads) {
        Fields.require(threads > 0, "The number of threads must be at least 1");
        Fields.require(!isStateful(), "A stateful model runs on one thread");
        return new Model(network, threads);
    }

    /** The output for one sample, of a model with one input and one output. */
    public float[] predict(float[] x) {
        requireOneToOne();
        requireLength(x, network.program.inputs[0].size, "Sample ", 0);
        return runner.one(x);
    }

    /** The output for each row, of a model with one input and one output. */
    public float[][] predict(float[][] rows) {
        requireOneCall(rows == null ? 0 : rows.length);
        return stream(rows);
    }

    /** Takes one array for each input, holding `batch` samples, and returns one for each output. */
    public float[][] run(float[][] inputs, int batch) {
        requireOneCall(batch);
        return stream(inputs, batch);
    }

    /** As `predict`, but a stateful model takes the rows as consecutive calls. */
    public float[][] stream(float[][] rows) {
        requireOneToOne();
        requireRows(rows);
        float[][] results = new float[rows.length][];
        runner.all(Runner.Form.ROWS, rows, results, rows.length);
        return results;
    }

    /** As `run`, but a stateful model takes the samples as consecutive calls. */
    public float[][] stream(float[][] inputs, int batch) {
        Fields.require(batch > 0, "The batch must hold at least one sample");
        if (inputs == null || inputs.length != network.inputs) {
            throw new IllegalArgumentException("Expected " + network.inputs
                    + " input arrays, but got " + (inputs == null ? "null" : inputs.length));
        }
        for (int i = 0; i < inputs.length; i++) {
            requireLength(inputs[i], (long) batch * network.program.inputs[i].size, "Input ", i);
        }
        float[][] results = new float[network.outputs][];
        for (int i = 0; i < results.length; i++) {
            long count = (long) batch * network.program.outputs[i].size;
            Fields.require(count <= Integer.MAX_VALUE - 8, "The batch's output fits no array");
            results[i] = new float[(int) count];
        }
        runner.all(Runner.Form.FLAT, inputs, results, batch);
        return results;
    }

    /** The label of each row, for a classifier with one input; null where the output is NaN. */
    public String[] classify(float[][] rows) {
        requireClassifier();
        Fields.require(network.inputs == 1, "This model has several inputs; call run, then label");
        requireRows(rows);
        requireOneCall(rows.length);
        String[] labels = new String[rows.length];
        runner.all(Runner.Form.LABELS, rows, labels, rows.length);
        return labels;
    }

    /** The label for one sample's first output, or null if that holds NaN. */
    public String label(float[] output) {
        requireClassifier();
        requireLength(output, network.program.outputs[0].size, "Output ", 0);
        return network.label(output, 0);
    }

    /** The label set of each row, as `selectLabels` gives it, for a model with one input. */
    public String[][] predictLabels(float[][] rows) {
        requireMultilabel();
        Fields.require(network.inputs == 1,
                "This model has several inputs; call run, then selectLabels");
        requireRows(rows);
        requireOneCall(rows.length);
        String[][] labelSets = new String[rows.length][];
        runner.all(Runner.Form.LABEL_SETS, rows, labelSets, rows.length);
        return labelSets;
    }

    /**
     * The label set for one sample's first output, of a multilabel classifier: the labels with a
     * probability above 0.5, in column order. It may be empty, and is null if the output holds NaN.
     */
    public String[] selectLabels(float[] output) {
        requireMultilabel();
        requireLength(output, network.program.outputs[0].size, "Output ", 0);
        return network.selectLabels(output, 0);
    }

    /** Whether a sample may have any number of labels. */
    public boolean isMultilabel() {
        return network.multilabel;
    }

    /** Starts a new stream. */
    public void reset() {
        runner.reset();
    }

    /** Whether a call depends on those before it. */
    public boolean isStateful() {
        return network.inputs < network.program.inputs.length;
    }

    /** The shape of one sample of each input. */
    public int[][] inputShapes() {
        return shapes(network.program.inputs, network.inputs);
    }

    /** The shape of one sample of each output. */
    public int[][] outputShapes() {
        return shapes(network.program.outputs, network.outputs);
    }

    Network network() {
        return network;
    }

    static InputStream resource(String name) throws IOException {
        InputStream stream = Model.class.getResourceAsStream(name);
        if (stream == null) {
            throw new IOException(name + " is not on the class path, beside Model.class");
        }
        return stream;
    }

    private static int[][] shapes(Tensor[] tensors, int count) {
        int[][] shapes = new int[count][];
        Arrays.setAll(shapes, i -> tensors[i].shape.clone());
        return shapes;
    }

    private void requireOneToOne() {
        Fields.require(network.inputs == 1 && network.outputs == 1,
                "This model has several inputs or outputs; call run");
    }

    private void requireClassifier() {
        Fields.require(network.labels != null, "This model is not a classifier");
    }

    private void requireMultilabel() {
        Fields.require(network.multilabel, "This model is not exported as a multilabel classifier");
    }

    private void requireOneCall(int batch) {
        Fields.require(batch <= 1 || !isStateful(),
                "A stateful model takes one sample a call; call stream for consecutive samples");
    }

    private void requireRows(float[][] rows) {
        Fields.require(rows != null && rows.length > 0, "The batch must hold at least one sample");
        for (int i = 0; i < rows.length; i++) {
            requireLength(rows[i], network.program.inputs[0].size, "Sample ", i);
        }
    }

    private static void requireLength(float[] values, long wanted, String what, int index) {
        if (values == null || values.length != wanted) {
            throw new IllegalArgumentException(what + index + " must have " + wanted
                    + " values, but " + (values == null ? "is null" : "has " + values.length));
        }
    }
}
