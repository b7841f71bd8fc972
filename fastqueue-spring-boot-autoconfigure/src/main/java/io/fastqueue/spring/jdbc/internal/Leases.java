package io.fastqueue.spring.jdbc.internal;

import java.sql.SQLException;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * This instance's rows in the lease table, one for each queue that it consumes. One statement renews them all, and one reads
 * those of all instances. Only the poller's thread uses it, except to {@link #renew}.
 */
final class Leases {

    private static final long RENEWAL_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long KEPT_AFTER_EXPIRY_MILLIS = TimeUnit.HOURS.toMillis(1);

    /** Joining takes a write and a read to be listed, and another of each to claim. */
    private static final int PASSES = 2;

    private record Entry(String queue, String instance, Share.Claim claim, long discarded) {}

    /** It begins with the time, so that the instances sort by age. */
    private final String instance = System.currentTimeMillis() + "-" + UUID.randomUUID();

    private final String table;
    private final String now;
    private final String expiry;
    private Lease lease = new Lease(System.nanoTime());

    Leases(Schema schema) {
        this.table = schema.leases();
        this.now = schema.dialect().now;
        this.expiry = now + " + " + Lease.MILLIS;
    }

    /** Renews the lease if that is due, and returns it. Work that keeps the poller from its next round calls it too. */
    synchronized Lease renew(Sql sql) throws SQLException {
        if (lease.age() > RENEWAL_NANOS) {
            long start = System.nanoTime();
            sql.update("UPDATE " + table + " SET expires_at = " + expiry + " WHERE instance = ?", instance);
            lease = lease.renewed(start);
        }
        return lease;
    }

    /** Writes this instance's claims, and adjusts its shares to the others'. */
    void update(Sql sql, List<Share> shares) throws SQLException {
        Lease current = renew(sql);
        for (int pass = 0; pass < PASSES; pass++) {
            boolean wrote = false;
            for (Share share : shares) {
                wrote |= write(sql, share);
            }
            if (pass == 0 || wrote) {
                List<Entry> entries = read(sql);
                for (Share share : shares) {
                    adjust(sql, share, entries, current);
                }
            }
        }
    }

    private boolean write(Sql sql, Share share) throws SQLException {
        Share.Claim claim = share.claim();
        if (claim.equals(share.written)) {
            return false;
        }
        share.written = null;
        String own = " WHERE instance = ? AND queue = ?";
        Object[] values = {claim.sharing().name(), claim.partitions(), instance, share.queue};
        if (claim.equals(Share.Claim.NONE)) {
            sql.update("DELETE FROM " + table + own, instance, share.queue);
        } else if (sql.update("UPDATE " + table + " SET sharing = ?, claimed = ?, expires_at = " + expiry + own, values)
                == 0) {
            sql.update("DELETE FROM " + table + " WHERE expires_at < " + now + " - " + KEPT_AFTER_EXPIRY_MILLIS);
            sql.update(
                    "INSERT INTO " + table + " (sharing, claimed, instance, queue, discarded, expires_at)"
                            + " VALUES (?, ?, ?, ?, 0, " + expiry + ")",
                    values);
        }
        share.written = claim;
        return true;
    }

    private List<Entry> read(Sql sql) throws SQLException {
        return sql.query(
                "SELECT queue, instance, sharing, claimed, discarded FROM " + table + " WHERE expires_at > " + now,
                row -> new Entry(
                        row.getString(1),
                        row.getString(2),
                        new Share.Claim(Share.Sharing.valueOf(row.getString(3)), row.getLong(4)),
                        row.getLong(5)));
    }

    private void adjust(Sql sql, Share share, List<Entry> entries, Lease current) throws SQLException {
        SortedMap<String, Share.Claim> claims = new TreeMap<>();
        for (Entry entry : entries) {
            if (entry.queue.equals(share.queue)) {
                claims.put(entry.instance, entry.claim);
                if (entry.discarded != 0 && entry.instance.equals(instance)) {
                    share.end(entry.discarded);
                    String clear =
                            "UPDATE " + table + " SET discarded = 0 WHERE instance = ? AND queue = ? AND discarded = ?";
                    sql.update(clear, instance, share.queue, entry.discarded);
                }
            }
        }
        if (!claims.getOrDefault(instance, Share.Claim.NONE).equals(share.written)) {
            share.written = null;
            throw new SQLException("This instance's row in " + table + " has expired, or somebody has changed it");
        }
        share.adjust(instance, claims, current);
    }
}
