import com.google.gson.Gson;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import portgui.Model;

/** Prints the seconds that the first load in this JVM takes. Argument: port or gson. */
final class Load {
    public static void main(String[] arguments) throws IOException {
        long start = System.nanoTime();
        if (arguments[0].equals("port")) {
            Model.load();
        } else {
            try (Reader reader = Files.newBufferedReader(Path.of("weights.json"))) {
                new Gson().fromJson(reader, double[][][].class);
            }
        }
        System.out.println((System.nanoTime() - start) * 1e-9);
    }
}
