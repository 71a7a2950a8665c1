package net;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;

/** For each path on standard input, prints one line: the samples, or "!" and the error. */
final class ReadTables {
    public static void main(String[] arguments) throws IOException {
        Network network = Model.load().network();
        BufferedReader paths = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        PrintStream out = new PrintStream(System.out, true, UTF_8);
        for (String path = paths.readLine(); path != null; path = paths.readLine()) {
            try (BufferedReader reader =
                    new BufferedReader(new InputStreamReader(new FileInputStream(path), UTF_8))) {
                Table table = new Table(new Csv(reader, path), network);
                StringBuilder values = new StringBuilder();
                for (double[][] x = table.readSample(); x != null; x = table.readSample()) {
                    for (double[] input : x) {
                        for (double value : input) {
                            values.append(Double.isNaN(value) ? -999 : value).append(',');
                        }
                    }
                    values.append(' ');
                }
                out.println(values.length() > 0 ? values : "!holds no samples");
            } catch (IllegalArgumentException e) {
                out.println("!" + e.getMessage().replace('\n', ' '));
            }
        }
    }
}
