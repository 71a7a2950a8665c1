package portgui;

import java.io.IOException;
import java.io.InputStream;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Matches a table's header with a model's feature names and input names. */
final class Header {
    private static final String SUFFIX_SEPARATORS = " .:[(-";
    private static final Pattern NUMBER_SUFFIX = Pattern.compile("[ .:\\[(-]?([0-9]{1,9})[\\])]?");

    /** What a header may name: the input or, if each of its values has one, its features. */
    static final class Input {
        final String name;
        final int size;
        final List<String> features;

        Input(String name, int size, List<String> features) {
            this.name = name;
            this.size = size;
            this.features = features;
        }

        /** The names that each stand for one value. */
        List<String> getValueNames() {
            return features.isEmpty() && size == 1 ? List.of(name) : features;
        }
    }

    final List<Integer> columns = new ArrayList<>(); // of each value; empty unless all are named
    int nameCount; // the features and inputs that the header refers to
    String error; // why the columns can be taken neither by name nor in order, or null
    private final Csv.Row row;
    private final List<Input> inputs;
    private final Map<String, List<Integer>> columnsByKey = new HashMap<>();
    private final Set<String> valueKeys = new HashSet<>();

    Header(Csv.Row row, List<Input> inputs) {
        this.row = row;
        this.inputs = inputs;
        for (int column = 0; column < row.size(); column++) {
            if (row.isFilled(column)) {
                String key = getKey(row.get(column));
                columnsByKey.putIfAbsent(key, new ArrayList<>());
                columnsByKey.get(key).add(column);
            }
        }
        boolean hasFeatures = false;
        for (Input input : inputs) {
            hasFeatures |= !input.features.isEmpty();
            for (String name : input.getValueNames()) {
                valueKeys.add(getKey(name));
            }
        }
        for (Input input : inputs) {
            for (String feature : input.features) {
                addColumns(feature, 1, findName(feature));
            }
            if (input.features.isEmpty()) {
                List<Integer> matches = input.size == 1 ? findName(input.name) : List.of();
                matches = matches.isEmpty() ? findSuffixed(input) : matches;
                addColumns(input.name, input.size, matches);
            }
        }
        Set<Integer> used = new HashSet<>();
        for (int column : columns) {
            if (!used.add(column) && error == null) {
                error = "column \"" + row.get(column) + "\" matches several of the model's names";
            }
        }
        if (error != null) {
            columns.clear();
        }
        if (nameCount == 0 && !hasFeatures) {
            error = null;
        }
    }

    /** The inputs of `network`, which is that of the packed model.json. */
    static List<Input> readInputs(Network network) throws IOException {
        List<String> names = List.of();
        List<String> features = List.of(network.features);
        try (InputStream stream = Model.class.getResourceAsStream("model.json")) {
            Fields file = Json.readMembers(stream, Set.of("names"));
            if (file.has("names")) {
                names = file.get("names", Fields.class).list("inputs", String.class);
                features = file.get("names", Fields.class).list("features", String.class);
            }
        }
        // Unless every value has a feature name, they belong to one input.
        boolean namesAll = features.size() == network.inputValues();
        List<Input> inputs = new ArrayList<>();
        for (int i = 0; i < network.inputs; i++) {
            int size = network.program.inputs[i].size;
            int count = namesAll || features.size() == size ? size : 0;
            String name = i < names.size() ? names.get(i) : "x" + i;
            inputs.add(new Input(name, size, features.subList(0, count)));
            features = features.subList(count, features.size());
        }
        return inputs;
    }

    /** `name` in lower case, with one space for each run of spaces and underscores. */
    static String getKey(String name) {
        String text = Normalizer.normalize(name, Normalizer.Form.NFKC).toUpperCase(Locale.ROOT);
        StringBuilder key = new StringBuilder();
        boolean needsSpace = false;
        for (char character : text.toCharArray()) {
            if (character == '_' || Character.isWhitespace(character)) {
                needsSpace = key.length() > 0;
            } else {
                key.append(needsSpace ? " " : "").append(Character.toLowerCase(character));
                needsSpace = false;
            }
        }
        return key.toString();
    }

    private void addColumns(String name, int size, List<Integer> matches) {
        columns.addAll(matches);
        if (matches.size() == size || error != null) {
            return;
        }
        if (size > 1) {
            error = "input \"" + name + "\" requires the columns \"" + name + "_0\" to \"" + name
                    + "_" + (size - 1) + "\", once each";
        } else if (matches.isEmpty()) {
            error = "the header has no column \"" + name + "\", which the model requires";
        } else {
            error = "several columns are named \"" + name + "\"";
        }
    }

    /** The exact matches or, if there is none, those that differ in case or spacing. */
    private List<Integer> findName(String name) {
        List<Integer> matches = columnsByKey.getOrDefault(getKey(name), List.of());
        List<Integer> exact = new ArrayList<>();
        for (int column : matches) {
            if (row.get(column).equals(name.strip())) {
                exact.add(column);
            }
        }
        nameCount += matches.isEmpty() ? 0 : 1;
        return exact.isEmpty() ? matches : exact;
    }

    /** Columns such as name_0, name_1 by their numbers, or such as name_x, name_y as they come. */
    private List<Integer> findSuffixed(Input input) {
        String key = getKey(input.name);
        boolean endsInDigit = !key.isEmpty() && Numbers.isInteger(key.substring(key.length() - 1));
        TreeMap<Integer, Integer> numbered = new TreeMap<>();
        int numberedCount = 0;
        List<Integer> prefixed = new ArrayList<>();
        for (Map.Entry<String, List<Integer>> entry : columnsByKey.entrySet()) {
            if (!entry.getKey().startsWith(key) || valueKeys.contains(entry.getKey())) {
                continue;
            }
            String suffix = entry.getKey().substring(key.length());
            boolean isSeparated =
                    suffix.isEmpty() || SUFFIX_SEPARATORS.indexOf(suffix.charAt(0)) >= 0;
            Matcher number = NUMBER_SUFFIX.matcher(suffix);
            if (number.matches() && (isSeparated || !endsInDigit)) {
                numbered.put(Integer.valueOf(number.group(1)), entry.getValue().get(0));
                numberedCount += entry.getValue().size();
            } else if (isSeparated && inputs.size() > 1) {
                prefixed.addAll(entry.getValue()); // a sole input "x" is not the x of x, y, z
            }
        }
        nameCount += numbered.isEmpty() && prefixed.isEmpty() ? 0 : 1;
        if (numbered.isEmpty()) {
            Collections.sort(prefixed);
            return input.size > 1 ? prefixed : List.of();
        }
        boolean isComplete = numberedCount == input.size && numbered.size() == input.size
                && numbered.firstKey() <= 1
                && numbered.lastKey() - numbered.firstKey() == input.size - 1;
        return isComplete ? new ArrayList<>(numbered.values()) : List.of();
    }
}
