import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.Model;

/**
 * Damages model files and loads them. Each must be refused cleanly, or run and give answers that
 * do not depend on earlier calls. Arguments: the seed, the number of cases, then the files.
 */
public class Fuzz {
    static final Pattern TOKEN = Pattern.compile("\"[\\w+/=]+\"|\\[[-\\d, ]*]|null|false");
    static final Pattern NUMBER = Pattern.compile("(?<=[ \\[])-?\\d{1,9}\\b");
    static final String[] ODD = {
        "0", "-1", "1", "2", "3", "64", "65536", "536870912", "2147483647", "-2147483648",
        "4294967297", "1e999", "0.5", "null", "true", "[]", "{}", "\"\"", "[1]", "[[1]]",
        "[65536, 65536]", "\"\\ud800\"", "\"AAAA\"", "[".repeat(5000), "{\"a\":".repeat(5000),
    };
    static Random random;

    public static void main(String[] arguments) throws Exception {
        random = new Random(Long.parseLong(arguments[0]));
        int cases = Integer.parseInt(arguments[1]);
        List<String> seeds = new ArrayList<>();
        for (int i = 2; i < arguments.length; i++) {
            seeds.add(Files.readString(Path.of(arguments[i]), ISO_8859_1));
        }
        Path file = Path.of("case.json"); // the last one stays, for a look after a failure
        int refused = 0;
        long slowest = 0;
        for (int i = 0; i < cases; i++) {
            String text = pick(seeds);
            do {
                text = damage(text);
            } while (random.nextInt(3) == 0 && !text.isEmpty());
            Files.writeString(file, text, ISO_8859_1);
            Model model = null;
            long start = System.nanoTime();
            try {
                model = Model.load(file);
            } catch (IllegalArgumentException e) {
                if (!e.getMessage().startsWith("Cannot load case.json: ")) {
                    throw e;
                }
                refused++;
            }
            slowest = Math.max(slowest, System.nanoTime() - start);
            if (model != null) {
                exercise(model);
            }
        }
        System.out.printf("refused %d ran %d slowest_load_ms %d%n",
                refused, cases - refused, slowest / 1_000_000);
    }

    static <T> T pick(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }

    static String damage(String text) {
        int at = random.nextInt(text.length());
        int end = Math.min(text.length(), at + 1 + random.nextInt(200));
        MatchResult token = any(TOKEN, text);
        MatchResult other = any(TOKEN, text);
        MatchResult number = any(NUMBER, text);
        switch (random.nextInt(token == null || other == null || number == null ? 4 : 16)) {
            case 0: return text.substring(0, at);
            case 1: return splice(text, at, at + 1, "" + (char) random.nextInt(256));
            case 2: return splice(text, at, end, "");
            case 3: return splice(text, at, at, text.substring(at, end));
            case 4: case 5: return replace(text, token, pick(List.of(ODD)));
            case 6: case 7: return replace(text, token, other.group());
            case 8: return text.replace(token.group(), other.group());
            case 9: case 10: case 11: return replace(text, number, ODD[random.nextInt(10)]);
            default:
                int near = Integer.parseInt(number.group()) + random.nextInt(5) - 2;
                return replace(text, number, "" + near);
        }
    }

    static MatchResult any(Pattern pattern, String text) {
        Matcher matcher = pattern.matcher(text);
        return matcher.find(random.nextInt(text.length())) ? matcher : null;
    }

    static String replace(String text, MatchResult token, String with) {
        return splice(text, token.start(), token.end(), with);
    }

    static String splice(String text, int from, int to, String with) {
        return text.substring(0, from) + with + text.substring(to);
    }

    static void exercise(Model model) {
        float[][] first = answer(model, 0.5f, 1);
        answer(model, 1.5f, 3);
        if (!Arrays.deepEquals(first, answer(model, 0.5f, 1))) {
            throw new AssertionError("it read what an earlier call left behind");
        }
    }

    static float[][] answer(Model model, float value, int batch) {
        int[][] shapes = model.inputShapes();
        float[][] x = new float[shapes.length][];
        for (int i = 0; i < x.length; i++) {
            x[i] = new float[Arrays.stream(shapes[i]).reduce(batch, (a, b) -> a * b)];
            Arrays.fill(x[i], value);
        }
        model.reset();
        try {
            return model.stream(x, batch);
        } catch (IllegalArgumentException e) {
            if (!e.getMessage().matches("(?s).*(takes ids from|is exact for integers).*")) {
                throw e;
            }
            return null;
        }
    }
}
