import java.io.IOException;
import portgui.Model;

/** Prints the seconds per sample. Arguments: the samples in x0, the batch, and the threads. */
final class Threads {
    public static void main(String[] arguments) throws IOException {
        int batch = Integer.parseInt(arguments[1]);
        Model model = Model.load().withThreads(Integer.parseInt(arguments[2]));
        float[][] x = {Measure.read("x0")};
        float[][] large = Measure.calls(x, Integer.parseInt(arguments[0]), batch)[0];
        System.out.println(Measure.secondsPerCall(call -> model.run(large, batch), 1) / batch);
    }
}
