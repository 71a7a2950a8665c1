package portgui;

import java.io.Serializable;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Takes checked samples through a network a tile at a time, and keeps the state between calls. */
@SuppressWarnings("serial")
final class Runner implements Serializable {
    /** How samples come and results go. */
    enum Form { FLAT, ROWS, LABELS, LABEL_SETS }

    private final Network network;
    private final Program program;
    private final int threads;
    private final float[][] states;

    Runner(Network network, int threads) {
        this.network = network;
        this.threads = threads;
        program = network.program;
        states = new float[program.inputs.length - network.inputs][];
        for (int i = 0; i < states.length; i++) {
            states[i] = new float[program.inputs[network.inputs + i].size];
        }
    }

    void reset() {
        for (float[] state : states) {
            Arrays.fill(state, 0);
        }
    }

    float[] one(float[] x) {
        Workspace work = network.workspaces.take();
        try {
            System.arraycopy(x, 0, work.writeFlat(program.inputs[0], 1), 0, x.length);
            compute(work, 1);
            return Arrays.copyOf(work.flat(program.outputs[0]), program.outputs[0].size);
        } finally {
            network.workspaces.giveBack(work);
        }
    }

    void all(Form form, float[][] given, Object[] results, int batch) {
        int tiles = states.length > 0 ? batch : (batch - 1) / network.tile + 1;
        if (threads > 1 && tiles > 1) {
            spread(form, given, results, batch, tiles);
        } else {
            for (int tile = 0; tile < tiles; tile++) {
                runTile(form, given, results, batch, tile, tiles);
            }
        }
    }

    /** On the caller's thread and those of the common fork-join pool. */
    private void spread(Form form, float[][] given, Object[] results, int batch, int tiles) {
        AtomicLong next = new AtomicLong();
        IntStream.range(0, Math.min(threads, tiles)).parallel().forEach(thread -> {
            for (long tile = next.getAndIncrement(); tile < tiles; tile = next.getAndIncrement()) {
                runTile(form, given, results, batch, tile, tiles);
            }
        });
    }

    private void runTile(Form form, float[][] given, Object[] results, int batch,
            long tile, int tiles) {
        int first = (int) (tile * batch / tiles);
        int count = (int) ((tile + 1) * batch / tiles) - first;
        Workspace work = network.workspaces.take();
        try {
            for (int i = 0; i < network.inputs; i++) {
                int size = program.inputs[i].size;
                float[] x = work.writeFlat(program.inputs[i], count);
                if (form == Form.FLAT) {
                    System.arraycopy(given[i], first * size, x, 0, count * size);
                } else {
                    for (int row = 0; row < count; row++) {
                        System.arraycopy(given[first + row], 0, x, row * size, size);
                    }
                }
            }
            compute(work, count);
            collect(work, form, results, first, count);
        } finally {
            network.workspaces.giveBack(work);
        }
    }

    private void collect(Workspace work, Form form, Object[] results, int first, int count) {
        if (form == Form.FLAT) {
            for (int i = 0; i < results.length; i++) {
                int size = program.outputs[i].size;
                float[] y = work.flat(program.outputs[i]);
                System.arraycopy(y, 0, results[i], first * size, count * size);
            }
            return;
        }
        float[] y = work.flat(program.outputs[0]);
        int size = program.outputs[0].size;
        for (int row = 0; row < count; row++) {
            results[first + row] = form == Form.ROWS
                    ? Arrays.copyOfRange(y, row * size, (row + 1) * size)
                    : form == Form.LABELS ? network.label(y, row * size)
                    : network.selectLabels(y, row * size);
        }
    }

    private void compute(Workspace work, int batch) {
        for (int i = 0; i < states.length; i++) {
            float[] current = work.writeFlat(program.inputs[network.inputs + i], 1);
            System.arraycopy(states[i], 0, current, 0, states[i].length);
        }
        program.run(work, batch);
        for (int i = 0; i < states.length; i++) {
            float[] next = work.flat(program.outputs[network.outputs + i]);
            System.arraycopy(next, 0, states[i], 0, states[i].length);
        }
    }
}
