package portgui;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import portgui.Csv.Row;

/** Finds the separator, the titles, the header and the first sample in the head of a table. */
final class TableLayout {
    private static final Pattern SPREADSHEET_ERROR = Pattern.compile("#[A-Z].*[!?]"); // #DIV/0!
    private static final Pattern NUMBER_PREFIX = Pattern.compile("[-+.,($<>~]*+[0-9]"); // 5kg

    final char separator;
    final List<Row> rows;
    final int width; // of the samples
    int start; // the number of rows above the samples
    Row header = new Row(List.of(), 0); // without cells if there is none
    private final Csv csv;
    private final List<Header.Input> inputs;
    private final boolean imputes;
    private final Body body;

    TableLayout(Csv csv, List<Header.Input> inputs, boolean imputes) throws IOException {
        this.csv = csv;
        this.inputs = inputs;
        this.imputes = imputes;
        separator = detectSeparator();
        rows = csv.readHead(separator);
        body = new Body(rows);
        Fields.require(!body.rows.isEmpty(), csv.path + " holds no samples");
        width = body.width;
        findSamples();
    }

    private static boolean isComment(Row row) {
        return row.get(0).equals("#") || row.get(0).startsWith("# ");
    }

    /** The separator that yields the largest fraction of numbers; of two such, the earlier. */
    private char detectSeparator() throws IOException {
        if (inputs.size() == 1 && inputs.get(0).size == 1) {
            List<Row> head = csv.readHead(';');
            String key = Header.getKey(inputs.get(0).getValueNames().get(0));
            if (!head.isEmpty() && head.get(0).size() == 1 && !head.get(0).quotesFirstCell
                    && Header.getKey(head.get(0).get(0)).equals(key)) {
                return ';'; // the header shows one column, so any comma is a decimal mark
            }
        }
        char best = ';';
        double bestFraction = -1;
        for (char candidate : "\t;|, ".toCharArray()) {
            if (csv.headContains(candidate) || candidate == ' ' && csv.headContains('\t')) {
                Body trial = new Body(csv.readHead(candidate));
                if (trial.width > 1 && trial.numberFraction > bestFraction) {
                    best = candidate;
                    bestFraction = trial.numberFraction;
                }
            }
        }
        return best;
    }

    private void findSamples() {
        List<RowProfile> above = new ArrayList<>();
        RowProfile best = null;
        int firstSample = 0;
        for (; firstSample < rows.size(); firstSample++) {
            if (rows.get(firstSample).countFilled() == 0) {
                continue;
            }
            RowProfile row = new RowProfile(firstSample);
            boolean isNamed = row.namesAll && !(best != null && best.namesAll);
            if (row.isSample && !isNamed) {
                break;
            }
            if (isNamed || row.mayBeHeader && (best == null || row.outranks(best))) {
                best = row;
            }
            above.add(row);
        }
        if (best != null && !takeHeader(best)) {
            best = null;
        }
        for (RowProfile row : above) {
            if (best != null ? row.index > best.index && !row.mayFollowHeader : row.mayBeSample) {
                firstSample = row.index;
                break;
            }
            start = row.index + 1;
            if (row != best) {
                csv.printNote(row.names.line, "read as a title");
            }
        }
        if (best == null) {
            readColumnNumbers(firstSample);
        } else if (best.nameCount > 0) {
            checkHeaderWidth();
            if (best.isSample) {
                csv.printNote(header.line, "holds the feature names, so it is the header");
            }
        }
    }

    /** Returns false if the row turns out to be a title. */
    private boolean takeHeader(RowProfile row) {
        List<String> names = new ArrayList<>(row.names.cells);
        Row sample = body.getLastRow();
        if (names.size() + 1 == width && sample.isFilled(sample.size() - 1)) {
            if (sample.quotesFirstCell || body.holdsText(0) || body.countsRows()) {
                names.add(0, ""); // R writes no name above the row names
            } else if (row.nameCount == 0) {
                return false;
            }
        }
        header = new Row(names, row.names.line);
        return true;
    }

    /** Names cannot be trusted if either the header or the samples have a further column. */
    private void checkHeaderWidth() {
        Row longer = header.size() > width ? header : body.getLastRow();
        for (int i = Math.min(header.size(), width); i < Math.max(header.size(), width); i++) {
            if (longer.isFilled(i)) {
                throw csv.createError(header.line, ": the header has " + header.size()
                        + " cells, but the samples have " + width + ". Name every column");
            }
        }
    }

    /** Takes 0, 1, 2, ..., pandas' default header, for a header if it is unlike the samples. */
    private void readColumnNumbers(int index) {
        List<Row> samples = new ArrayList<>();
        for (int i = index + 1; i < rows.size(); i++) {
            if (rows.get(i).countFilled() > 0) {
                samples.add(rows.get(i));
            }
        }
        if (samples.isEmpty()) {
            return;
        }
        Row first = rows.get(index);
        List<String> names = new ArrayList<>(first.cells);
        int count = 0;
        int fractionCount = 0;
        int fractionColumnCount = 0;
        boolean hasName = false;
        for (int i = 0; i < first.size(); i++) {
            int column = i;
            if (!Numbers.isNumber(first.get(column))) {
                hasName |= !Numbers.isMissing(first.get(column)) && !body.holdsText(column);
            } else if (!names.set(column, "").equals(Integer.toString(count++))) {
                return;
            } else if (samples.stream().noneMatch(row -> Numbers.isInteger(row.get(column)))) {
                fractionColumnCount++;
                for (Row row : samples) {
                    fractionCount += Numbers.isMissing(row.get(column)) ? 0 : 1;
                }
            }
        }
        if (count == 0) {
            return;
        }
        boolean hasIndex = !first.isFilled(0) && samples.stream().allMatch(row -> row.isFilled(0));
        boolean continues = samples.get(0).cells.equals(first.cells)
                || samples.get(0).get(0).equals(Integer.toString(count));
        boolean isUnlike = hasName || fractionCount > 2;
        if (hasIndex || count > 2 && isUnlike || count > 5 && !continues) {
            names.set(0, hasIndex ? "Unnamed: 0" : names.get(0));
            header = new Row(names, first.line);
            start = index + 1;
            csv.printNote(first.line, "only numbers the columns, so it was read as the header");
        } else if (first.size() == 2 && fractionColumnCount == 2 && isUnlike) {
            throw csv.createError(first.line, " is ambiguous: 0, 1 may be a header or a sample. "
                    + "Delete it, or write the sample as 0.0, 1.0");
        } else if (count > 2 || isUnlike) {
            csv.printNote(first.line, "read as a sample; delete it if it only numbers the columns");
        }
    }

    /** What the samples look like, judged by the later half of the rows. */
    private static final class Body {
        final List<Row> rows;
        int width;
        int filledCount;
        double numberFraction;
        private int[] balance = {}; // each column's numbers minus its other text

        Body(List<Row> allRows) {
            List<Row> filled = new ArrayList<>();
            for (Row row : allRows) {
                if (row.countFilled() > 0 && !isComment(row)) {
                    filled.add(row);
                }
            }
            rows = filled.subList(filled.size() / 2, filled.size());
            long numberCount = 0;
            long cellCount = 0;
            for (Row row : rows) {
                filledCount = Math.max(filledCount, row.countFilled());
                balance = Arrays.copyOf(balance, Math.max(balance.length, row.size()));
                for (int column = 0; column < row.size(); column++) {
                    if (Numbers.isNumber(row.get(column))) {
                        balance[column]++;
                        numberCount++;
                        cellCount++;
                    } else if (!Numbers.isMissing(row.get(column))) {
                        balance[column]--;
                        cellCount++;
                    }
                }
            }
            if (!rows.isEmpty()) {
                int[] widths = new int[rows.size() | 1]; // one more row breaks a tie
                for (int i = 0; i < widths.length; i++) {
                    widths[i] = filled.get(filled.size() - 1 - i).size();
                }
                Arrays.sort(widths);
                width = widths[widths.length / 2];
                numberFraction = (double) numberCount / Math.max(1, cellCount);
            }
        }

        Row getLastRow() {
            return rows.get(rows.size() - 1);
        }

        boolean holdsText(int column) {
            return column < balance.length && balance[column] < 0;
        }

        /** Whether the first column rises by 1 from row to row. */
        boolean countsRows() {
            for (int i = 0; i < rows.size(); i++) {
                String cell = rows.get(i).get(0);
                if (cell.length() > 9 || !Numbers.isInteger(cell)
                        || Integer.parseInt(cell) != Integer.parseInt(rows.get(0).get(0)) + i) {
                    return false;
                }
            }
            return rows.size() > 1;
        }
    }

    /** A row's cells by kind. Text counts only in the columns that otherwise hold numbers. */
    private final class RowProfile {
        final int index;
        final Row names;
        final int nameCount;
        final boolean namesAll;
        final boolean isSample;
        final boolean mayBeSample;
        final boolean mayBeHeader;
        final boolean mayFollowHeader;

        RowProfile(int index) {
            this.index = index;
            Row row = rows.get(index);
            int numbers = 0;
            int words = 0;
            int malformed = 0;
            int missing = 0;
            for (int column = 0; column < row.size(); column++) {
                String cell = row.get(column);
                if (Numbers.isNumber(cell) || SPREADSHEET_ERROR.matcher(cell).matches()) {
                    numbers++;
                } else if (cell.isEmpty() || body.holdsText(column)) {
                    continue;
                } else if (Numbers.isMissing(cell)) {
                    missing++;
                } else if (NUMBER_PREFIX.matcher(cell).lookingAt()) {
                    malformed++;
                } else {
                    words++;
                }
            }
            int text = words + malformed;
            int filled = row.countFilled();
            boolean isFull = filled >= body.filledCount - (body.filledCount > 2 ? 1 : 0);
            boolean comment = isComment(row);
            boolean lacksValues = text == 0 && (missing > 0 || imputes && !row.isFilled(0));
            isSample = !comment && (numbers > text || lacksValues);
            mayBeSample = !comment && (numbers > 0
                    ? (isFull || Numbers.isNumber(row.get(0))) && 2 * (numbers + malformed) >= words
                    : isFull && words == 0 && malformed > 0 && malformed <= 2);
            boolean mayBeUnits =
                    text > 1 || row.size() < width || text == filled && body.filledCount > 1;
            mayFollowHeader = comment || numbers == 0 && mayBeUnits;

            names = uncomment(row);
            Header match = new Header(names, inputs);
            nameCount = match.nameCount;
            namesAll = !match.columns.isEmpty();
            mayBeHeader = nameCount > 0 ? isFull || nameCount >= filled
                    : isFull && (comment ? names.size() == width : !mayBeSample);
        }

        boolean outranks(RowProfile other) {
            return nameCount != other.nameCount ? nameCount > other.nameCount
                    : names.size() == width && other.names.size() != width;
        }

        /** numpy.savetxt writes a # before the header, but a name may also start with one. */
        private Row uncomment(Row row) {
            if (!row.get(0).startsWith("#")) {
                return row;
            }
            Row stripped = new Row(new ArrayList<>(row.cells), row.line);
            if (row.get(0).equals("#") && row.size() > width) {
                stripped.cells.remove(0);
            } else {
                stripped.cells.set(0, row.get(0).substring(1).strip());
            }
            int ownCount = new Header(row, inputs).nameCount;
            return ownCount > new Header(stripped, inputs).nameCount ? row : stripped;
        }
    }
}
