import com.google.gson.Gson;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.opencv.core.Core;
import org.opencv.core.CvType;
import org.opencv.core.Mat;
import org.opencv.core.Scalar;

/**
 * The peer: weights.json and biases.json on OpenCV's Core.gemm, with every matrix made ahead and no
 * output function. Arguments: float32 or float64, and the batch. Writes logits.txt; prints seconds.
 */
final class Gemm {
    private static final Scalar ZERO = new Scalar(0);

    private final Mat[] kernels;
    private final Mat[] biases;
    private final Mat[] values;

    private Gemm(int type, int batch) throws IOException {
        double[][][] weights = new Gson().fromJson(text("weights.json"), double[][][].class);
        double[][] shifts = new Gson().fromJson(text("biases.json"), double[][].class);
        kernels = new Mat[weights.length];
        biases = new Mat[weights.length];
        values = new Mat[weights.length + 1];
        values[0] = new Mat(batch, weights[0].length, type);
        for (int i = 0; i < weights.length; i++) {
            kernels[i] = new Mat(weights[i].length, shifts[i].length, type);
            biases[i] = new Mat(batch, shifts[i].length, type);
            values[i + 1] = new Mat(batch, shifts[i].length, type);
            for (int row = 0; row < weights[i].length; row++) {
                kernels[i].put(row, 0, weights[i][row]);
            }
            for (int row = 0; row < batch; row++) {
                biases[i].put(row, 0, shifts[i]);
            }
        }
    }

    private static String text(String file) throws IOException {
        return Files.readString(Path.of(file));
    }

    private Mat logits(Mat x) {
        for (int i = 0; i < kernels.length; i++) {
            Core.gemm(i == 0 ? x : values[i], kernels[i], 1, biases[i], 1, values[i + 1]);
            if (i + 1 < kernels.length) {
                Core.max(values[i + 1], ZERO, values[i + 1]);
            }
        }
        return values[kernels.length];
    }

    public static void main(String[] arguments) throws IOException {
        System.loadLibrary(Core.NATIVE_LIBRARY_NAME);
        Core.setNumThreads(1);
        int batch = Integer.parseInt(arguments[1]);
        Gemm net = new Gemm(arguments[0].equals("float32") ? CvType.CV_32F : CvType.CV_64F, batch);
        Mat x = net.values[0];
        float[] samples = Measure.read("x0");
        for (int i = 0; i < x.total(); i++) {
            x.put(i / x.cols(), i % x.cols(), new double[] {samples[i]});
        }
        Mat y = net.logits(x);
        try (PrintStream out = new PrintStream("logits.txt")) {
            for (int i = 0; i < y.total(); i++) {
                out.println(y.get(i / y.cols(), i % y.cols())[0]);
            }
        }
        System.out.println(Measure.secondsPerCall(call -> net.logits(x), 1) / batch);
    }
}
