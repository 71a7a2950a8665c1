package portgui;

import java.io.Serializable;

/** A graph, ready to run: fill the inputs' buffers, run it, and read the outputs' buffers. */
@SuppressWarnings("serial")
final class Program implements Serializable {
    final Tensor[] inputs;
    final Tensor[] outputs;
    private final Step[] steps;

    Program(Tensor[] inputs, Step[] steps, Tensor[] outputs) {
        this.inputs = inputs;
        this.steps = steps;
        this.outputs = outputs;
    }

    void run(Workspace work, int batch) {
        for (Step step : steps) {
            step.run(work, batch);
        }
    }
}
