import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import net.Model;

/** Prints "name: outcome" for right and wrong calls, and for loading each file that it is given. */
public class Calls {
    public static void main(String[] files) throws Exception {
        Model model = Model.load();
        float[] a = {1, 2, 3};
        float[] b = {-4, 0, 1};
        float[] spoiled = {1, Float.NaN, 3};
        show("a", () -> model.predict(a));
        show("b", () -> model.predict(b));
        show("a again", () -> model.predict(a));
        show("rows", () -> model.predict(new float[][] {a, b}));
        show("labels", () -> model.classify(new float[][] {a, spoiled, b}));
        show("shapes", () -> new int[][][] {model.inputShapes(), model.outputShapes()});
        show("many threads", () -> manyThreads(model, a, b));
        show("short", () -> model.predict(new float[2]));
        show("null", () -> model.predict((float[]) null));
        show("ragged", () -> model.predict(new float[][] {a, new float[4]}));
        show("no rows", () -> model.predict(new float[0][]));
        show("no batch", () -> model.run(new float[][] {{}}, 0));
        show("wrong batch", () -> model.run(new float[][] {a}, 2));
        show("overflowing batch", () -> model.run(new float[][] {new float[2]}, 1431655766));
        show("two inputs", () -> model.run(new float[][] {a, b}, 1));
        show("no threads", () -> model.withThreads(0));

        Model stream = Model.load(Path.of("stateful.json"));
        show("stream", () -> stream.stream(new float[][] {a, b}));
        stream.reset();
        show("calls", () -> new float[][] {stream.predict(a), stream.predict(b)});
        show("stateful rows", () -> stream.predict(new float[][] {a, b}));
        show("stateful run", () -> stream.run(new float[][] {new float[6]}, 2));
        show("no classifier", () -> stream.classify(new float[][] {a}));

        Model tokens = Model.load(Path.of("tokens.json"));
        for (float id : new float[] {2.9f, 3, -1, Float.NaN, 1e30f}) {
            show("id " + id, () -> tokens.predict(new float[] {id}));
        }
        float[][] late = new float[5000][1];
        late[4999][0] = 3;
        show("id on a thread", () -> tokens.withThreads(2).predict(late));

        Model threshold = Model.load(Path.of("threshold.json"));
        show("threshold", () -> threshold.classify(new float[][] {{0.5f}, {0.51f}, {Float.NaN}}));
        for (String file : files) {
            show(file, () -> Model.load(Path.of(file)).predict(a));
        }
    }

    static boolean manyThreads(Model model, float[] a, float[] b) throws InterruptedException {
        float[][] wanted = model.predict(new float[][] {a, b});
        boolean[] right = new boolean[8];
        Thread[] threads = new Thread[right.length];
        Arrays.setAll(threads, t -> new Thread(() -> right[t] = IntStream.range(0, 20_000)
                .allMatch(i -> Arrays.equals(wanted[t % 2], model.predict(t % 2 == 0 ? a : b)))));
        Arrays.stream(threads).forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        return IntStream.range(0, right.length).allMatch(t -> right[t]);
    }

    static void show(String name, Callable<Object> call) throws Exception {
        try {
            System.out.println(name + ": " + Arrays.deepToString(new Object[] {call.call()}));
        } catch (IllegalArgumentException e) {
            System.out.println(name + ": refused: " + e.getMessage());
        }
    }
}
