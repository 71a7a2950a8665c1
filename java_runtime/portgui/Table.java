package portgui;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import portgui.Csv.Row;

/** The samples in a table, one to a row. It stops at the first invalid row. */
final class Table {
    private final Csv csv;
    private final List<Header.Input> inputs;
    private final boolean imputes;
    private final int valueCount;
    private final char separator;
    private final int width;
    private final List<Integer> blankColumns = new ArrayList<>(); // left out for being empty
    private final int[] columns; // of each input value
    private int minWidth;
    private Numbers numbers = new Numbers('.', "");
    private boolean hasMarks;
    private boolean hasStarted;
    private boolean hasSkipped;
    private Row nextSample;
    private long emptyCount; // the empty rows above `nextSample`
    private long emptyLine; // the first of them
    private long line; // of the last sample
    private boolean hasMissingValue;

    Table(Csv csv, Network network) throws IOException {
        this.csv = csv;
        inputs = Header.readInputs(network);
        imputes = network.imputes;
        valueCount = Math.toIntExact(network.inputValues());
        TableLayout layout = new TableLayout(csv, inputs, imputes);
        separator = layout.separator;
        width = layout.width;
        List<Row> samples = layout.rows.subList(layout.start, layout.rows.size());
        detectMarks(samples);
        List<Integer> selected = selectColumns(layout.header, samples);
        columns = new int[selected.size()];
        for (int i = 0; i < columns.length; i++) {
            columns[i] = selected.get(i);
            minWidth = Math.max(minWidth, columns[i] + 1);
        }
        hasStarted = layout.header.countFilled() > 0;
        csv.startSamples(separator, layout.start);
    }

    /** One sample of each input, or null at the end. */
    float[][] readSample() throws IOException {
        Row row = nextRow();
        if (row == null) {
            return null;
        }
        line = row.line;
        hasMissingValue = false;
        if (row.size() > 0) {
            checkRow(row);
        }
        if (!hasMarks && separator != ',') {
            detectMarks(List.of(row));
        }
        float[][] sample = new float[inputs.size()][];
        int position = 0;
        for (int i = 0; i < sample.length; i++) {
            sample[i] = new float[inputs.get(i).size];
            for (int k = 0; k < sample[i].length; k++) {
                sample[i][k] = readValue(row, columns[position++]);
            }
        }
        return sample;
    }

    /** Whether the last sample has one. */
    boolean hasMissingValue() {
        return hasMissingValue;
    }

    /** `detail` directly follows the line number of the last sample. */
    IllegalArgumentException createError(String detail) {
        return csv.createError(line, detail);
    }

    private void detectMarks(List<Row> rows) {
        Numbers detected = Numbers.detect(rows, csv, separator == ';');
        hasMarks = detected != null;
        numbers = hasMarks ? detected : numbers;
    }

    private List<Integer> selectColumns(Row header, List<Row> samples) {
        boolean[] isUsed = new boolean[width];
        for (int column = 0; column < width; column++) {
            for (int i = 0; i < samples.size() && !isUsed[column]; i++) {
                isUsed[column] = samples.get(i).isFilled(column);
            }
            minWidth = isUsed[column] ? column + 1 : minWidth;
            isUsed[column] |= header.isFilled(column);
        }
        Header match = new Header(header, inputs);
        if (!match.columns.isEmpty()) {
            return match.columns;
        }
        List<Integer> selected = selectInOrder(header, isUsed);
        int nameCount = 0;
        for (int column : selected) {
            nameCount += header.isFilled(column) ? 1 : 0;
        }
        boolean hasNames = match.nameCount > 0 || nameCount >= (selected.size() > 1 ? 2 : 1);
        if (match.error != null && hasNames) {
            throw csv.createError(header.line, ": " + match.error + ". Rename the columns (in "
                    + "UTF-8), or delete the header to take them in order");
        }
        if (nameCount > 0) {
            csv.printNote(header.line, "read as a header; the columns are taken in order");
        }
        return selected;
    }

    /** Leaves out blank columns, and the row names that pandas and R write first. */
    private List<Integer> selectInOrder(Row header, boolean[] isUsed) {
        boolean hasNames = header.countFilled() > (header.isFilled(0) ? 1 : 0);
        int first = 0;
        int end = width;
        // Without names, only surplus columns at the margins: others may be missing values.
        while (!hasNames && end > valueCount && !isUsed[end - 1]) {
            end--;
        }
        while (!hasNames && !imputes && end - first > valueCount && !isUsed[first]) {
            first++;
        }
        List<Integer> selected = new ArrayList<>();
        int unnamedCount = 0;
        for (int column = 0; column < width; column++) {
            boolean isSelected = hasNames ? isUsed[column] : column >= first && column < end;
            (isSelected ? selected : blankColumns).add(column);
            unnamedCount += isSelected && !header.isFilled(column) ? 1 : 0;
        }
        while (selected.size() > valueCount) {
            String name = header.get(selected.get(0));
            if (name.isEmpty() ? unnamedCount-- != 1 : !name.matches("Unnamed: \\d+(\\.\\d+)?")) {
                break;
            }
            selected.remove(0);
        }
        return selected;
    }

    private Row nextRow() throws IOException {
        while (nextSample == null) {
            Row row = csv.readRow();
            if (row == null) {
                return null;
            }
            if (row.isFilled(0) || row.countFilled() > 0 || imputes && row.size() >= width) {
                nextSample = row;
            } else if (hasStarted && emptyCount++ == 0) {
                emptyLine = row.line;
            }
        }
        if (emptyCount > 0 && imputes && width == 1) { // in one column, it is a missing value
            emptyCount--;
            return new Row(List.of(), emptyLine++);
        }
        if (emptyCount > 0 && !hasSkipped) {
            csv.printNote(emptyLine, "empty rows are skipped");
            hasSkipped = true;
        }
        Row row = nextSample;
        nextSample = null;
        emptyCount = 0;
        hasStarted = true;
        return row;
    }

    private void checkRow(Row row) {
        if (columns.length != valueCount) {
            throw createError(": found " + columns.length + " columns, but the model takes "
                    + valueCount + " values. Delete surplus columns, or name the model's inputs "
                    + "in a header");
        }
        boolean fits = row.size() >= minWidth;
        for (int column = width; column < row.size(); column++) {
            fits &= !row.isFilled(column);
        }
        if (!fits) {
            throw createError(" has " + row.size() + " cells, but the others have " + width);
        }
        for (int column : blankColumns) {
            if (row.isFilled(column)) {
                throw createError(", column " + (column + 1)
                        + " holds a value, but the column is empty in the first rows");
            }
        }
    }

    private float readValue(Row row, int column) {
        String cell = row.get(column);
        float value = (float) numbers.parse(cell);
        if (Float.isFinite(value) || Float.isInfinite(value) && cell.matches("(?i).?inf.*")) {
            return value;
        }
        if (Numbers.isMissing(cell) && imputes) {
            hasMissingValue = true;
            return Float.NaN;
        }
        String cause = Numbers.isMissing(cell) ? " has no value, and the model does not impute"
                : String.format(": \"%.40s\" is ", cell) + (Float.isInfinite(value) ? "too large"
                        : "not a number (the decimal mark is '" + numbers.decimal + "')");
        throw createError(", column " + (column + 1) + cause);
    }
}
