package portgui;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * The names that a model.json gives to array indices. Callers pass and read values by index, so
 * another model must not give one of these names another index.
 */
final class NameOrder {
    private final List<String> features;
    private final List<String> inputs;
    private final List<String> outputs;
    private final List<String> labels;

    NameOrder(Fields file) {
        Fields names = file.has("names") ? file.get("names", Fields.class) : null;
        features = (names == null ? file : names).list("features", String.class);
        inputs = names == null ? List.of() : names.list("inputs", String.class);
        outputs = names == null ? List.of() : names.list("outputs", String.class);
        labels = file.is("classifier", null) ? List.of()
                : file.get("classifier", Fields.class).list("labels", String.class);
    }

    /** Reads only the members that hold names; they precede the graph. */
    static NameOrder read(InputStream stream) throws IOException {
        return new NameOrder(Json.readMembers(stream, Set.of("features", "names", "classifier")));
    }

    /** Throws if code written for `expected` would misread a model with these names. */
    void requireCompatible(NameOrder expected) {
        requireOrder("feature", expected.features, features, false);
        requireOrder("input", expected.inputs, inputs, true);
        requireOrder("output", expected.outputs, outputs, true);
        requireOrder("label", expected.labels, labels, false);
    }

    /**
     * Names that both lists hold must keep their relative order. A feature or a label must also
     * keep its index, unless the count changes and with it the length of the caller's array. So
     * must a layer name, unless it is numbered like "dense_2", which Keras renumbers in retraining.
     */
    private static void requireOrder(String kind, List<String> expected, List<String> actual,
            boolean areLayerNames) {
        Map<String, Integer> actualIndices = indexNames(actual);
        int previousIndex = 0;
        for (Map.Entry<String, Integer> entry : indexNames(expected).entrySet()) {
            int expectedIndex = entry.getValue();
            Integer index = actualIndices.get(entry.getKey());
            if (index == null) {
                continue;
            }
            String name = expected.get(expectedIndex);
            boolean mayShift = areLayerNames ? name.matches("(?s).*_[0-9]+")
                    : expected.size() != actual.size();
            if (index < previousIndex || index != expectedIndex && !mayShift) {
                throw new IllegalArgumentException("its " + kind + "s are in another order: \""
                        + name + "\" has index " + index + ", but " + expectedIndex
                        + " in this jar's model; restore the order, or use the file's own jar");
            }
            previousIndex = index;
        }
    }

    /**
     * Maps a unique key for each name to its index, in order. Letter case is ignored unless it
     * alone tells two names apart, and a repeated name is numbered by its occurrence.
     */
    private static Map<String, Integer> indexNames(List<String> names) {
        Map<String, Integer> spellingCounts = new HashMap<>();
        for (String name : Set.copyOf(names)) {
            spellingCounts.merge(name.toLowerCase(Locale.ROOT), 1, Integer::sum);
        }
        Map<String, Integer> occurrences = new HashMap<>();
        Map<String, Integer> indices = new LinkedHashMap<>();
        for (String name : names) {
            String lowerCase = name.toLowerCase(Locale.ROOT);
            String key = spellingCounts.get(lowerCase) == 1 ? lowerCase : name;
            indices.put(occurrences.merge(key, 1, Integer::sum) + " " + key, indices.size());
        }
        return indices;
    }
}
