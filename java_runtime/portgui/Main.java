package portgui;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** What `java -jar` runs. The exit status is 1 for a failed self-test and 2 for bad input. */
final class Main {
    private static final String USAGE = "With no argument, runs the self-test.\n"
            + "With a CSV file, or - for standard input, prints the outputs for each row.";
    private static final Pattern FORMULA = Pattern.compile("\\s*[=+@-](?![\\d.]*\\z)");
    private static final Pattern DECIMAL =
            Pattern.compile("[+-]?+(\\d++\\.?+\\d*+|\\.\\d++)([eE][+-]?+\\d++)?+");

    private Main() {}

    public static void main(String[] arguments) {
        boolean asksForHelp = arguments.length == 1 && arguments[0].matches("-h|--help");
        try {
            if (arguments.length == 0) {
                System.exit(selfTest() ? 0 : 1);
            } else if (asksForHelp) {
                System.out.println(USAGE);
            } else {
                Fields.require(arguments.length == 1, USAGE);
                predict(arguments[0]);
            }
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
        }
    }

    private static boolean selfTest() throws IOException {
        SelfTest test = new SelfTest();
        double error = test.error(Model.load());
        boolean passed = error <= test.tolerance;
        System.out.printf(Locale.ROOT, "self-test %s: %d samples, error %.1e, limit %.1e%n",
                passed ? "passed" : "FAILED", test.batch, error, test.tolerance);
        return passed;
    }

    /** Row by row, so that an error names its line and a stateful model sees one stream. */
    private static void predict(String path) throws IOException {
        Model model = Model.load();
        try (InputStream in = path.equals("-") ? System.in : new FileInputStream(path);
                Writer out = new BufferedWriter(
                        new OutputStreamWriter(new FileOutputStream(FileDescriptor.out), UTF_8))) {
            Csv csv = new Csv(new BufferedReader(new InputStreamReader(in, UTF_8)), path);
            Table table = new Table(csv, model.network());
            boolean isEmpty = true;
            for (float[][] x = table.readSample(); x != null; x = table.readSample()) {
                out.write(line(model, run(model, x, table)));
                isEmpty = false;
            }
            Fields.require(!isEmpty, path + " holds no samples");
        }
    }

    private static float[][] run(Model model, float[][] inputs, Table table) {
        float[][] outputs;
        try {
            outputs = model.run(inputs, 1);
        } catch (IllegalArgumentException e) {
            throw table.createError(": " + e.getMessage());
        }
        for (int i = 0; table.hasMissingValue() && i < outputs.length; i++) {
            for (float value : outputs[i]) {
                if (Float.isNaN(value)) {
                    throw table.createError(
                            " has no value in a column that the model does not impute");
                }
            }
        }
        return outputs;
    }

    private static String line(Model model, float[][] outputs) {
        StringJoiner cells = new StringJoiner(",", "", "\n");
        for (float[] output : outputs) {
            for (float value : output) {
                cells.add(Float.toString(value));
            }
        }
        if (model.isMultilabel()) {
            cells.add(formatLabelSet(model.selectLabels(outputs[0])));
        } else if (model.network().labels != null) {
            cells.add(cell(model.label(outputs[0])));
        }
        return cells.toString();
    }

    private static String formatLabelSet(String[] labels) {
        if (labels == null) {
            return "";
        }
        StringJoiner cell = new StringJoiner(";", "\"", "\"");
        for (String label : labels) {
            cell.add(escapeLabel(label));
        }
        return cell.toString();
    }

    private static String cell(String label) {
        if (label == null) {
            return "";
        }
        String text = escapeLabel(label);
        return DECIMAL.matcher(text).matches() ? text : '"' + text + '"';
    }

    /** A spreadsheet would run a label that starts like a formula, unless an apostrophe leads. */
    private static String escapeLabel(String label) {
        return (FORMULA.matcher(label).lookingAt() ? "'" : "") + label.replace("\"", "\"\"");
    }
}
