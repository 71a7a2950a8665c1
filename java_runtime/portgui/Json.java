package portgui;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads JSON into Fields, List, String, Double, Boolean and null, in memory in step with it. */
final class Json {
    private static final int DEEPEST = 256;
    private static final int LONGEST_WORD = 64;
    private static final int END = -1;

    private final Reader reader;
    private final char[] chunk = new char[8192];
    private int at;
    private int filled;
    private long before; // characters in earlier chunks

    private Json(InputStream stream) {
        reader = new InputStreamReader(stream, UTF_8.newDecoder());
    }

    /** The one object that the stream holds. */
    static Fields read(InputStream stream) throws IOException {
        return readMembers(stream, null);
    }

    /** As `read`, but stops once the object has every member in `keys`, unless that is null. */
    static Fields readMembers(InputStream stream, Set<String> keys) throws IOException {
        Json json = new Json(stream);
        try {
            json.expect('{');
            Fields fields = json.object(1, keys);
            if (keys == null && json.next() != END) {
                throw json.expected("the end of the file");
            }
            return fields;
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("it is not UTF-8 text", e);
        }
    }

    private Object value(int depth) throws IOException {
        if (depth > DEEPEST) {
            throw new IllegalArgumentException("it nests more than " + DEEPEST + " levels deep");
        }
        if (accept('{')) {
            return object(depth + 1, null);
        }
        if (accept('[')) {
            return array(depth + 1);
        }
        return accept('"') ? string() : word();
    }

    private Fields object(int depth, Set<String> keys) throws IOException {
        Map<String, Object> members = new HashMap<>();
        if (!accept('}')) {
            do {
                expect('"');
                String key = string();
                if (members.containsKey(key)) {
                    throw expected("a key that is new in its object");
                }
                expect(':');
                members.put(key, value(depth));
                if (keys != null && members.keySet().containsAll(keys)) {
                    return new Fields(members);
                }
            } while (accept(','));
            expect('}');
        }
        return new Fields(members);
    }

    private List<Object> array(int depth) throws IOException {
        List<Object> items = new ArrayList<>();
        if (!accept(']')) {
            do {
                items.add(value(depth));
            } while (accept(','));
            expect(']');
        }
        return items;
    }

    private String string() throws IOException {
        StringBuilder text = new StringBuilder();
        while (true) {
            if (peek() < ' ') {
                throw expected("the end of a string");
            }
            int end = endOfPlainText(chunk, at, filled);
            text.append(new String(chunk, at, end - at));
            at = end;
            if (peek() == '"') {
                at++;
                return text.toString();
            }
            if (peek() == '\\') {
                at++;
                text.append(escaped());
            }
        }
    }

    private static int endOfPlainText(char[] text, int from, int to) {
        for (int i = from; i < to; i++) {
            char c = text[i];
            if (c < ' ' || c == '"' || c == '\\') {
                return i;
            }
        }
        return to;
    }

    private char escaped() throws IOException {
        int kind = oneOf("\"\\/bfnrtu", "an escape");
        if (kind < 8) {
            return "\"\\/\b\f\n\r\t".charAt(kind);
        }
        int code = 0;
        for (int i = 0; i < 4; i++) {
            int digit = oneOf("0123456789abcdefABCDEF", "a hexadecimal digit");
            code = code * 16 + (digit < 16 ? digit : digit - 6);
        }
        return (char) code;
    }

    private Object word() throws IOException {
        StringBuilder word = new StringBuilder();
        while (word.length() < LONGEST_WORD && peek() > ' ' && ",]}".indexOf(peek()) < 0) {
            word.append(chunk[at++]);
        }
        String text = word.toString();
        if (text.equals("null")) {
            return null;
        }
        if (text.equals("true") || text.equals("false")) {
            return Boolean.valueOf(text);
        }
        for (int i = 0; i < text.length(); i++) {
            if ("0123456789+-.eE".indexOf(text.charAt(i)) < 0) {
                throw expected("a value");
            }
        }
        try {
            return Double.valueOf(text);
        } catch (NumberFormatException e) {
            throw expected("a value");
        }
    }

    private int oneOf(String choices, String what) throws IOException {
        int choice = choices.indexOf(peek());
        if (choice < 0) {
            throw expected(what);
        }
        at++;
        return choice;
    }

    private void expect(char wanted) throws IOException {
        if (!accept(wanted)) {
            throw expected("'" + wanted + "'");
        }
    }

    private boolean accept(char wanted) throws IOException {
        boolean found = next() == wanted;
        at += found ? 1 : 0;
        return found;
    }

    /** The next character that is not white space. It stays unread. */
    private int next() throws IOException {
        while (" \n\r\t".indexOf(peek()) >= 0) {
            at++;
        }
        return peek();
    }

    private int peek() throws IOException {
        if (at == filled) {
            before += filled;
            at = 0;
            filled = Math.max(0, reader.read(chunk));
        }
        return at < filled ? chunk[at] : END;
    }

    private IllegalArgumentException expected(String what) throws IOException {
        String cause = peek() == END ? "it is cut short" : "it is not valid JSON";
        return new IllegalArgumentException(
                cause + ": expected " + what + " at character " + (before + at));
    }
}
