package io.fastqueue.disk.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/**
 * Knows what has been synced in a directory. At a power cut, each other sector, length and name may or may not have reached
 * the disk, whatever the order in which they were written.
 */
final class CachingDevice extends SmallDevice {
    private static final int SECTOR = 512;

    /** What the disk has of a file, whatever its name. */
    private static final class Inode {
        byte[] synced = {};

        /** Whether a sync has failed, after which Linux takes the pages for clean until they are written again. */
        boolean takenForClean;
    }

    final Path directory;
    private final Map<Object, Inode> inodes = new HashMap<>();
    private final Map<String, Inode> syncedNames = new TreeMap<>();

    /** Runs before each sync. */
    volatile Syncer.Chores beforeForce = () -> {};

    CachingDevice(Path directory) {
        super(16 * SECTOR);
        this.directory = directory;
    }

    private static Object keyOf(Path file) throws IOException {
        return Files.readAttributes(file, BasicFileAttributes.class).fileKey();
    }

    @Override
    synchronized void allocate(Path file, int length, boolean bulk) throws IOException {
        super.allocate(file, length, bulk);
        inodes.put(keyOf(file), new Inode());
    }

    @Override
    synchronized void force(SegmentFile segment, int from, int to) throws IOException {
        try {
            beforeForce.run();
        } catch (IOException e) {
            inodes.get(keyOf(segment.path)).takenForClean = true;
            throw e;
        }
        try {
            Inode inode = inodes.get(keyOf(segment.path));
            byte[] bytes = Files.readAllBytes(segment.path);
            for (int at = from / SECTOR * SECTOR; at < to && !inode.takenForClean; at += SECTOR) {
                inode.synced = withSector(inode.synced, bytes, at);
            }
        } catch (NoSuchFileException retired) {
            // It has been renamed or deleted meanwhile.
        }
    }

    @Override
    synchronized void writeAgain(SegmentFile segment) {
        try {
            inodes.get(keyOf(segment.path)).takenForClean = false;
        } catch (IOException deleted) {
            // Nothing of it will be found.
        }
    }

    private static byte[] withSector(byte[] target, byte[] source, int at) {
        int end = Math.min(at + SECTOR, source.length);
        if (end <= at) {
            return target;
        }
        byte[] result = Arrays.copyOf(target, Math.max(target.length, end));
        System.arraycopy(source, at, result, at, end - at);
        return result;
    }

    @Override
    synchronized void force(Path folder) throws IOException {
        beforeForce.run();
        syncedNames.keySet().removeIf(name -> isIn(name, folder));
        names(Disks.read(directory)).forEach((name, inode) -> {
            if (isIn(name, folder)) {
                syncedNames.put(name, inode);
            }
        });
    }

    private boolean isIn(String name, Path folder) {
        return directory.resolve(name).getParent().equals(folder);
    }

    /** Returns the inodes of files, and takes out those that are being made or deleted. */
    private Map<String, Inode> names(Map<String, byte[]> files) throws IOException {
        Map<String, Inode> names = new TreeMap<>();
        for (String name : files.keySet()) {
            try {
                Inode inode = inodes.get(keyOf(directory.resolve(name)));
                if (inode != null && files.get(name).length > 0) {
                    names.put(name, inode);
                }
            } catch (NoSuchFileException spare) {
                // The queue has just deleted it.
            }
        }
        files.keySet().retainAll(names.keySet());
        return names;
    }

    /** Returns a copy as the next process would find it after a kill: all is there, and no more is synced. */
    synchronized CachingDevice afterKill(Path parent) throws IOException {
        Map<String, byte[]> files = Disks.read(directory);
        Map<String, Inode> names = names(files);
        CachingDevice next = new CachingDevice(Disks.write(files, parent));
        Map<Inode, Inode> copies = new HashMap<>();
        for (Map.Entry<String, Inode> name : names.entrySet()) {
            next.inodes.put(keyOf(next.directory.resolve(name.getKey())), copy(name.getValue(), copies));
        }
        syncedNames.forEach((name, inode) -> next.syncedNames.put(name, copy(inode, copies)));
        return next;
    }

    private static Inode copy(Inode inode, Map<Inode, Inode> copies) {
        Inode copy = copies.computeIfAbsent(inode, any -> new Inode());
        copy.synced = inode.synced;
        return copy;
    }

    /** Returns a copy as it might be after a power cut. */
    synchronized CachingDevice afterPowerCut(Path parent, Random random) throws IOException {
        Map<String, byte[]> cached = Disks.read(directory);
        Map<String, byte[]> left = new TreeMap<>();
        Map<Inode, String> oldNames = new LinkedHashMap<>();
        syncedNames.forEach((name, inode) -> oldNames.put(inode, name));
        double written = random.nextInt(5) / 4.0;
        names(cached).forEach((name, inode) -> {
            byte[] bytes = inode.synced;
            for (int at = 0; at < cached.get(name).length; at += SECTOR) {
                bytes = random.nextDouble() < written ? withSector(bytes, cached.get(name), at) : bytes;
            }
            String oldName = oldNames.remove(inode);
            String found = random.nextBoolean() ? name : oldName;
            if (found != null) {
                left.put(found, random.nextBoolean() ? bytes : Arrays.copyOf(bytes, cached.get(name).length));
            }
        });
        oldNames.forEach((deleted, name) -> {
            if (random.nextBoolean()) {
                left.putIfAbsent(name, deleted.synced);
            }
        });
        return withSynced(left, parent);
    }

    /** Returns a device in a new directory under a parent, with some files that are synced. */
    static CachingDevice withSynced(Map<String, byte[]> files, Path parent) throws IOException {
        CachingDevice next = new CachingDevice(Disks.write(files, parent));
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Inode inode = new Inode();
            inode.synced = file.getValue();
            next.inodes.put(keyOf(next.directory.resolve(file.getKey())), inode);
            next.syncedNames.put(file.getKey(), inode);
        }
        return next;
    }
}
