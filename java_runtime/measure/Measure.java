import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntConsumer;
import portgui.Model;

/**
 * The check's way into a jar; no export holds it. Arguments: the number of samples, then the batch
 * sizes to time. Reads the files x0, x1, ... and writes y0, y1, ...
 */
final class Measure {
    private static final long ROUND = 500_000; // nanoseconds; short, to fit between other programs
    private static final long SETTLED = 250_000_000; // without a gain: the JIT has done its work
    private static final long LONGEST = 3_000_000_000L;
    private static final int MOST_VALUES = 1 << 16;

    public static void main(String[] arguments) throws IOException {
        Model model = Model.load();
        int count = Integer.parseInt(arguments[0]);
        float[][] inputs = new float[model.inputShapes().length][];
        for (int i = 0; i < inputs.length; i++) {
            inputs[i] = read("x" + i);
        }
        float[][] outputs = model.stream(inputs, count);
        for (int i = 0; i < outputs.length; i++) {
            byte[] bytes = new byte[Math.multiplyExact(outputs[i].length, Float.BYTES)];
            littleEndian(bytes).asFloatBuffer().put(outputs[i]);
            Files.write(Path.of("y" + i), bytes);
        }
        for (int i = 1; i < arguments.length; i++) {
            int batch = Integer.parseInt(arguments[i]);
            float[][][] calls = calls(inputs, count, batch);
            double seconds = secondsPerCall(call -> model.stream(calls[call], batch), calls.length);
            System.out.println("batch " + batch + " " + seconds / batch);
        }
    }

    static float[] read(String file) throws IOException {
        byte[] bytes = Files.readAllBytes(Path.of(file));
        float[] values = new float[bytes.length / Float.BYTES];
        littleEndian(bytes).asFloatBuffer().get(values);
        return values;
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The inputs of several calls, since time depends on the values. Rows repeat if need be. */
    static float[][][] calls(float[][] inputs, int count, int batch) {
        long perCall = (long) batch * (inputs[0].length / count);
        int calls = (int) Math.max(1, Math.min(count / batch, MOST_VALUES / perCall));
        float[][][] result = new float[calls][inputs.length][];
        for (int call = 0; call < calls; call++) {
            for (int i = 0; i < inputs.length; i++) {
                int size = inputs[i].length / count;
                result[call][i] = new float[batch * size];
                for (int row = 0; row < batch; row++) {
                    int from = (call * batch + row) % count * size;
                    System.arraycopy(inputs[i], from, result[call][i], row * size, size);
                }
            }
        }
        return result;
    }

    /**
     * The best round, once rounds have stopped getting faster. Its patience is counted in this
     * thread's own time, and -Xbatch makes it wait for the JIT, so a busy machine only delays it.
     */
    static double secondsPerCall(IntConsumer caller, int calls) {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long start = clock.getCurrentThreadCpuTime();
        long spent = 0;
        long lastGain = 0;
        double best = Double.POSITIVE_INFINITY;
        int repeats = 1;
        while (spent < LONGEST && spent - lastGain < SETTLED) {
            long before = System.nanoTime();
            round(caller, calls, repeats);
            long took = System.nanoTime() - before;
            spent = clock.getCurrentThreadCpuTime() - start;
            double each = (double) took / repeats;
            if (took < ROUND) {
                repeats *= 2;
            } else if (each < best) {
                lastGain = each < 0.95 * best ? spent : lastGain;
                best = each;
            }
        }
        return best * 1e-9;
    }

    private static void round(IntConsumer caller, int calls, int repeats) {
        for (int i = 0, call = 0; i < repeats; i++, call = call + 1 < calls ? call + 1 : 0) {
            caller.accept(call);
        }
    }
}
