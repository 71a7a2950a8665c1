package portgui;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Splits delimited text into rows. It keeps the head, which decides the layout, for rereading. */
final class Csv {
    private static final char BYTE_ORDER_MARK = 0xFEFF;
    private static final int MIN_HEAD_LINES = 20;
    private static final int MAX_HEAD_LINES = 200;
    private static final int MAX_HEAD_LENGTH = 1 << 15;

    /** One row's cells, which have no surrounding spaces. A blank line has no cells. */
    static final class Row {
        final List<String> cells;
        final long line; // where it starts
        boolean quotesFirstCell;

        Row(List<String> cells, long line) {
            this.cells = cells;
            this.line = line;
        }

        int size() {
            return cells.size();
        }

        String get(int column) {
            return column < cells.size() ? cells.get(column) : "";
        }

        boolean isFilled(int column) {
            return !get(column).isEmpty();
        }

        int countFilled() {
            int count = 0;
            for (String cell : cells) {
                count += cell.isEmpty() ? 0 : 1;
            }
            return count;
        }
    }

    final String path;
    private final BufferedReader reader;
    private final List<String> head = new ArrayList<>();
    private char separator;
    private boolean isHeadOnly;
    private boolean checksQuotes;
    private long lineCount;
    private String text; // the current line
    private int offset;

    Csv(BufferedReader reader, String path) throws IOException {
        this.reader = reader;
        this.path = path;
        long length = 0;
        while (head.size() < MIN_HEAD_LINES
                || head.size() < MAX_HEAD_LINES && length <= MAX_HEAD_LENGTH) {
            String line = reader.readLine();
            if (line == null) {
                break;
            }
            for (char control = 0; control < '\t'; control++) {
                Fields.require(line.indexOf(control) < 0, path + " is not UTF-8 text; it may be "
                        + "UTF-16, compressed or a workbook. Save it as CSV in UTF-8");
            }
            boolean hasMark = head.isEmpty() && line.indexOf(BYTE_ORDER_MARK) == 0;
            head.add(hasMark ? line.substring(1) : line);
            length += line.length() + 1;
        }
    }

    /** `detail` directly follows the line number. */
    IllegalArgumentException createError(long line, String detail) {
        return new IllegalArgumentException(path + ", line " + line + detail);
    }

    void printNote(long line, String note) {
        System.err.println(path + ", line " + line + ": " + note);
    }

    boolean headContains(char character) {
        for (String line : head) {
            if (line.indexOf(character) >= 0) {
                return true;
            }
        }
        return false;
    }

    /** A `separator` of ' ' stands for any run of spaces and tabs. */
    List<Row> readHead(char separator) throws IOException {
        rewind(separator, true);
        List<Row> rows = new ArrayList<>();
        for (Row row = readRow(); row != null; row = readRow()) {
            rows.add(row);
        }
        return rows;
    }

    /** Makes `readRow` start after the first `rowCount` rows. */
    void startSamples(char separator, int rowCount) throws IOException {
        rewind(separator, false);
        for (int i = 0; i < rowCount; i++) {
            readRow();
        }
        checksQuotes = true;
    }

    /** Returns null at the end. */
    Row readRow() throws IOException {
        if (!readLine()) {
            return null;
        }
        Row row = new Row(new ArrayList<>(), lineCount);
        skipSpaces();
        row.quotesFirstCell = text.startsWith("\"", offset);
        for (boolean hasCell = offset < text.length(); hasCell;) {
            boolean isQuoted = text.startsWith("\"", offset);
            row.cells.add((isQuoted ? readQuoted(row.line) : readPlain()).strip());
            hasCell = offset++ < text.length();
            skipSpaces();
            hasCell &= separator != ' ' || offset < text.length();
        }
        return row;
    }

    private void rewind(char separator, boolean isHeadOnly) {
        this.separator = separator;
        this.isHeadOnly = isHeadOnly;
        lineCount = 0;
    }

    private void skipSpaces() {
        while (offset < text.length() && (text.charAt(offset) == ' '
                || text.charAt(offset) == '\t' && separator != '\t')) {
            offset++;
        }
    }

    private String readPlain() {
        int start = offset;
        int end = text.indexOf(separator, start);
        offset = end < 0 ? text.length() : end;
        return text.substring(start, offset);
    }

    private String readQuoted(long line) throws IOException {
        StringBuilder cell = new StringBuilder();
        boolean isClosed = false;
        offset++;
        while (!isClosed) {
            int end = text.indexOf('"', offset);
            cell.append(text, offset, end < 0 ? text.length() : end);
            if (end >= 0) {
                isClosed = !text.startsWith("\"\"", end);
                cell.append(isClosed ? "" : "\"");
                offset = end + (isClosed ? 1 : 2);
            } else if (readLine()) {
                cell.append('\n');
            } else {
                break;
            }
        }
        String rest = readPlain();
        if (checksQuotes && !(isClosed && rest.isBlank())) {
            throw createError(line, ": a quotation mark is never closed at the end of its cell");
        }
        return cell.append(rest).toString();
    }

    /** At the end, `text` is empty. */
    private boolean readLine() throws IOException {
        String line = lineCount < head.size() ? head.get((int) lineCount)
                : isHeadOnly ? null : reader.readLine();
        text = line == null ? "" : separator == ' ' ? line.replace('\t', ' ') : line;
        offset = 0;
        lineCount++;
        return line != null;
    }
}
