package io.fastqueue.benchmark;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * One keep-alive connection to the loopback address, which posts an empty request and waits for its 204. It is written
 * on a bare socket because the client shares the cores with the server, and a library's would cost as much as that.
 */
final class WebClient {

    static final InetAddress HOST = InetAddress.getLoopbackAddress();
    static final String PATH = "/messages";

    private static final int TIMEOUT_MILLIS = 20_000;
    private static final byte[] REQUEST =
            ascii("POST " + PATH + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\n\r\n");
    private static final byte[] NO_CONTENT = ascii("HTTP/1.1 204");

    /** CR LF CR LF, as the last four bytes read. */
    private static final int END_OF_HEADERS = 0x0d0a0d0a;

    private final Socket socket;
    private final InputStream input;

    /** Connects. The connection lasts until the server closes it. */
    WebClient(int port) {
        try {
            socket = new Socket(HOST, port);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            input = new BufferedInputStream(socket.getInputStream());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    void post() {
        try {
            socket.getOutputStream().write(REQUEST);
            byte[] status = input.readNBytes(NO_CONTENT.length);
            if (!Arrays.equals(status, NO_CONTENT)) {
                throw new IOException("Expected 204, but got '" + new String(status, StandardCharsets.US_ASCII) + "'");
            }
            skipHeaders();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void skipHeaders() throws IOException {
        int lastFour = 0;
        while (lastFour != END_OF_HEADERS) {
            int next = input.read();
            if (next < 0) {
                throw new EOFException("The server closed the connection within a response");
            }
            lastFour = (lastFour << 8) | next;
        }
    }
}
