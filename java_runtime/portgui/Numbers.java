package portgui;

import java.util.List;
import java.util.Locale;
import java.util.Set;

/** How a table writes numbers: its decimal mark and its thousands separator. */
final class Numbers {
    private static final Numbers WITH_POINT = new Numbers('.', ",");
    private static final Numbers WITH_COMMA = new Numbers(',', ".");
    private static final Set<String> MISSING =
            Set.of("", "na", "n/a", "nan", "-nan", "null", "none", "?", "#n/a", "<na>", "-");

    final char decimal;
    private final String groupSeparators;

    /** `grouping` is the thousands separator, or empty unless the file shows which it is. */
    Numbers(char decimal, String grouping) {
        this.decimal = decimal;
        groupSeparators = grouping.concat(" '\u00a0\u202f");
    }

    /** The marks that `rows` show, or null if no number has a point or a comma. */
    static Numbers detect(List<Csv.Row> rows, Csv csv, boolean prefersComma) {
        boolean hasMarks = false;
        boolean needsPoint = false;
        boolean needsComma = false;
        boolean hasComma = false;
        for (Csv.Row row : rows) {
            for (String cell : row.cells) {
                if (cell.indexOf('.') >= 0 || cell.indexOf(',') >= 0) {
                    boolean fitsPoint = WITH_POINT.accepts(cell);
                    boolean fitsComma = WITH_COMMA.accepts(cell);
                    hasMarks |= fitsPoint || fitsComma;
                    needsPoint |= fitsPoint && !fitsComma;
                    needsComma |= fitsComma && !fitsPoint;
                    hasComma |= fitsComma && cell.indexOf(',') >= 0;
                }
            }
        }
        if (needsPoint != needsComma) {
            return needsPoint ? WITH_POINT : WITH_COMMA;
        }
        if (prefersComma && hasMarks && !needsPoint) {
            if (hasComma) {
                return new Numbers(',', "");
            }
            rejectPointsAmongIntegers(rows, csv);
        }
        return hasMarks ? new Numbers('.', "") : null;
    }

    private static void rejectPointsAmongIntegers(List<Csv.Row> rows, Csv csv) {
        for (Csv.Row row : rows) {
            for (int i = 0; i < row.size(); i++) {
                int column = i;
                String cell = row.get(column);
                if (cell.contains(".") && isNumber(cell)
                        && rows.stream().anyMatch(other -> isInteger(other.get(column)))) {
                    throw csv.createError(row.line, ", column " + (column + 1) + ": \"" + cell
                            + "\" is ambiguous: the point may be a decimal mark or a thousands "
                            + "separator. Save the table without thousands separators and with "
                            + "decimal commas, or separate its cells with commas");
                }
            }
        }
    }

    static boolean isMissing(String cell) {
        return cell.length() <= 4 && MISSING.contains(cell.toLowerCase(Locale.ROOT));
    }

    /** With either decimal mark. */
    static boolean isNumber(String cell) {
        return WITH_POINT.accepts(cell) || WITH_COMMA.accepts(cell);
    }

    static boolean isInteger(String cell) {
        int start = cell.startsWith("-") ? 1 : 0;
        return start < cell.length() && skipDigits(cell, start) == cell.length();
    }

    static int skipDigits(String text, int offset) {
        while (offset < text.length() && text.charAt(offset) >= '0' && text.charAt(offset) <= '9') {
            offset++;
        }
        return offset;
    }

    /** Decimal numbers, infinity, true and false. Returns NaN for any other text. */
    double parse(String cell) {
        int start = skipSign(cell);
        double value = isUnsignedDecimal(cell, start) ? convertDecimal(cell, start)
                : parseWord(cell, start);
        return start == 1 && cell.charAt(0) != '+' ? -value : value;
    }

    private boolean accepts(String cell) {
        int start = skipSign(cell);
        return isUnsignedDecimal(cell, start) || !Double.isNaN(parseWord(cell, start));
    }

    private static int skipSign(String cell) {
        char first = getChar(cell, 0);
        return first == '-' || first == '+' || first == '\u2212' ? 1 : 0;
    }

    private static char getChar(String text, int offset) {
        return offset < text.length() ? text.charAt(offset) : 0;
    }

    private static double parseWord(String cell, int start) {
        String word = cell.length() > 9 ? "" : cell.substring(start).toLowerCase(Locale.ROOT);
        if (word.equals("inf") || word.equals("infinity")) {
            return Double.POSITIVE_INFINITY;
        }
        return start > 0 ? Double.NaN
                : word.equals("true") ? 1 : word.equals("false") ? 0 : Double.NaN;
    }

    /** Digits with an optional fraction, and either thousands or an exponent. */
    private boolean isUnsignedDecimal(String cell, int start) {
        int offset = skipDigits(cell, start);
        int digitCount = offset - start;
        boolean mayGroup = digitCount > 0 && digitCount <= 3 && cell.charAt(start) != '0';
        boolean isGrouped = false;
        while (mayGroup && groupSeparators.indexOf(getChar(cell, offset)) >= 0) {
            if (skipDigits(cell, offset + 1) != offset + 4) {
                return false;
            }
            offset += 4;
            isGrouped = true;
        }
        if (getChar(cell, offset) == decimal) {
            int end = skipDigits(cell, offset + 1);
            digitCount += end - offset - 1;
            offset = end;
        }
        if (!isGrouped && (getChar(cell, offset) == 'e' || getChar(cell, offset) == 'E')) {
            char sign = getChar(cell, offset + 1);
            int exponent = offset + (sign == '+' || sign == '-' ? 2 : 1);
            offset = skipDigits(cell, exponent);
            if (offset == exponent) {
                return false;
            }
        }
        return digitCount > 0 && offset == cell.length();
    }

    private double convertDecimal(String cell, int start) {
        char[] plain = new char[cell.length()];
        int length = 0;
        for (int i = start; i < cell.length(); i++) {
            char character = cell.charAt(i);
            if (character >= '0' && character <= '9' || groupSeparators.indexOf(character) < 0) {
                plain[length++] = character == decimal ? '.' : character;
            }
        }
        return Double.parseDouble(new String(plain, 0, length));
    }
}
