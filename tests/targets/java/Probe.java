import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import net.Model;

/**
 * For each folder: runs its model.json on x0, x1, ..., writes y0, y1, ..., and prints whether other
 * ways of calling give the very same answers.
 */
public class Probe {
    public static void main(String[] folders) throws Exception {
        for (String name : folders) {
            Path folder = Path.of(name);
            Model model = Model.load(folder.resolve("model.json"));
            float[][] x = read(folder, model.inputShapes().length);
            int count = Arrays.stream(model.inputShapes()[0]).reduce(x[0].length, (a, b) -> a / b);
            float[][] y = model.stream(x, count);
            for (int i = 0; i < y.length; i++) {
                ByteBuffer bytes = ByteBuffer.allocate(y[i].length * Float.BYTES);
                bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(y[i]);
                Files.write(folder.resolve("y" + i), bytes.array());
            }
            for (int batch : new int[] {1, 2, 5, 37}) {
                say(name, "batches of " + batch, sameInBatches(model, x, y, count, batch));
            }
            model.reset();
            say(name, "a serialised copy", Arrays.deepEquals(y, copy(model).stream(x, count)));
            Model threaded = model.isStateful() ? model : model.withThreads(3);
            say(name, "threads", Arrays.deepEquals(y, threaded.stream(x, count)));
            say(name, "untouched inputs", Arrays.deepEquals(x, read(folder, x.length)));
            say(name, "allocation", allocatesOnlyItsResult(model, x, count));
        }
    }

    static void say(String folder, String what, boolean holds) {
        System.out.println(folder + ": " + what + ": " + (holds ? "same" : "DIFFERENT"));
    }

    static float[][] read(Path folder, int inputs) throws IOException {
        float[][] x = new float[inputs][];
        for (int i = 0; i < inputs; i++) {
            byte[] bytes = Files.readAllBytes(folder.resolve("x" + i));
            x[i] = new float[bytes.length / Float.BYTES];
            ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(x[i]);
        }
        return x;
    }

    static boolean sameInBatches(Model model, float[][] x, float[][] y, int count, int batch) {
        model.reset();
        boolean same = true;
        for (int from = 0; from + batch <= Math.min(count, 37); from += batch) {
            float[][] got = model.stream(rows(x, count, from, batch), batch);
            same &= Arrays.deepEquals(got, rows(y, count, from, batch));
        }
        return same;
    }

    static float[][] rows(float[][] arrays, int count, int from, int batch) {
        float[][] rows = new float[arrays.length][];
        for (int i = 0; i < rows.length; i++) {
            int size = arrays[i].length / count;
            rows[i] = Arrays.copyOfRange(arrays[i], from * size, (from + batch) * size);
        }
        return rows;
    }

    static Model copy(Model model) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(model);
        InputStream stored = new ByteArrayInputStream(bytes.toByteArray());
        return (Model) new ObjectInputStream(stored).readObject();
    }

    static boolean allocatesOnlyItsResult(Model model, float[][] x, int count) {
        float[][] y = model.stream(x, count);
        allocated();
        long idle = allocated();
        model.stream(x, count);
        long called = allocated();
        float[][] like = new float[y.length][];
        for (int i = 0; i < y.length; i++) {
            like[i] = new float[y[i].length];
        }
        return allocated() - called == called - idle;
    }

    static long allocated() {
        return THREADS.getThreadAllocatedBytes(THREAD);
    }

    static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final long THREAD = Thread.currentThread().getId();
}
