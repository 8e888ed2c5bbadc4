use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Instant;

use opencv::core::{CV_8UC3, Mat, Rect, Scalar, Size, Vec3b, Vector};
use opencv::prelude::*;
use opencv::{imgcodecs, imgproc, videoio};

use super::picture::Picture;
use super::*;

const INTRINSICS: Intrinsics =
    Intrinsics { width_px: 96, height_px: 160, focal_px: [100.0; 2], centre_px: [48.0, 80.0], distortion: [0.0; 5] };

/// Grey, with a white square whose centre is at (31.5, 55.5).
fn pixels(grey: u8) -> Mat {
    let mut pixels = Mat::new_rows_cols_with_default(160, 96, CV_8UC3, Scalar::all(grey.into())).unwrap();
    imgproc::rectangle(&mut pixels, Rect::new(21, 45, 22, 22), Scalar::all(255.0), -1, imgproc::LINE_8, 0).unwrap();
    pixels
}

fn jpeg(grey: u8) -> Vec<u8> {
    let mut jpeg = Vector::new();
    imgcodecs::imencode_def(".jpg", &pixels(grey), &mut jpeg).unwrap();
    jpeg.into()
}

fn decode(frame: &Frame) -> Mat {
    imgcodecs::imdecode(&&*frame.jpeg, imgcodecs::IMREAD_COLOR).unwrap()
}

fn grey_of(frame: &Frame) -> u8 {
    decode(frame).at_2d::<Vec3b>(0, 0).unwrap()[1]
}

/// The white square's centre in the camera's pixels.
fn centre_px(frame: &Frame) -> [f64; 2] {
    let grey = imgcodecs::imdecode(&&*frame.jpeg, imgcodecs::IMREAD_GRAYSCALE).unwrap();
    let (levels, width) = (grey.data_bytes().unwrap(), grey.cols() as usize);
    let moment = |weight: &dyn Fn(usize) -> usize| {
        levels.iter().enumerate().map(|(at, &level)| weight(at) * usize::from(level)).sum::<usize>() as f64
    };
    let Region { x_px, y_px, shrink, .. } = frame.region;
    [(x_px, moment(&|at| at % width)), (y_px, moment(&|at| at / width))]
        .map(|(start, first)| f64::from(start) + (first / moment(&|_| 1) + 0.5) * f64::from(shrink) - 0.5)
}

fn wait_for<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(30));
        thread::sleep(Duration::from_millis(5));
    }
}

fn next_frame(capture: &mut Capture) -> Frame {
    capture.request(7, Region::whole(&INTRINSICS));
    let (ticket, frame) = wait_for(|| capture.poll().pop());
    assert_eq!(ticket, 7);
    frame
}

const HANG_UP: u8 = 1;
const CUT_SHORT: u8 = 2;

/// Serves frames of the grey in the returned cell, until that is dropped.
fn stream() -> (String, Arc<AtomicU8>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, grey) = (format!("http://{}/", listener.local_addr().unwrap()), Arc::new(AtomicU8::new(0)));
    let shown = Arc::downgrade(&grey);
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let _ = client.read(&mut [0; 1024]);
            let _ = client.write_all(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n");
            while let Some(grey) = shown.upgrade().map(|grey| grey.load(Ordering::SeqCst)) {
                let mut jpeg = jpeg(grey);
                jpeg.truncate(jpeg.len() - if grey == CUT_SHORT { 50 } else { 0 });
                let head = format!("--b\r\nContent-Type: image/jpeg\r\nContent-Length: {}\r\n\r\n", jpeg.len());
                if grey == HANG_UP || client.write_all(&[head.as_bytes(), &jpeg, b"\r\n"].concat()).is_err() {
                    break;
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
    });
    (url, grey)
}

fn write_video(path: &Path, greys: &[u8]) {
    let codec = i32::from_le_bytes(*b"MJPG");
    let mut writer = videoio::VideoWriter::new(path, codec, 20.0, Size::new(96, 160), true).unwrap();
    greys.iter().for_each(|&grey| writer.write(&pixels(grey)).unwrap());
}

#[test]
fn a_region_keeps_its_place_however_it_is_decoded() {
    for (x_px, y_px, shrink) in [(0, 0, 1), (16, 40, 1), (16, 40, 2), (15, 41, 2), (12, 36, 3), (16, 40, 4), (6, 30, 6)]
    {
        let region = Region { x_px, y_px, width_px: 72, height_px: 72, shrink };
        for mut picture in [Picture::of_jpeg(&jpeg(0)).unwrap(), Picture::of_pixels(pixels(0))] {
            let frame = picture.cut(region).unwrap();
            assert_eq!((frame.region, decode(&frame).cols() as u32), (region, 72 / shrink));
            let [x, y] = centre_px(&frame);
            assert!((x - 31.5).hypot(y - 55.5) < 0.15 * f64::from(shrink), "{region:?}: {x}, {y}");
        }
    }
}

#[test]
fn any_region_is_cut_to_fit() {
    let mut picture = Picture::of_jpeg(&jpeg(0)).unwrap();
    for px in [0, 1, 8, 95, 96, 200, u32::MAX] {
        for shrink in [0, 1, 7, 8, u32::MAX] {
            let frame = picture.cut(Region { x_px: px, y_px: px, width_px: px, height_px: px, shrink }).unwrap();
            assert!(frame.region.x_px + frame.region.width_px <= 96);
            assert_eq!(decode(&frame).rows() as u32 * frame.region.shrink, frame.region.height_px);
        }
    }
}

#[test]
fn a_stream_gives_its_newest_frame_untouched_and_outlives_damage_and_a_break() {
    let (url, grey) = stream();
    let mut capture = Capture::open(&url, &INTRINSICS).unwrap();
    for (trouble, complaint, level) in [(CUT_SHORT, "damaged", 100), (HANG_UP, url.as_str(), 200)] {
        grey.store(trouble, Ordering::SeqCst);
        thread::sleep(Duration::from_millis(300));
        capture.request(1, Region::whole(&INTRINSICS));
        assert!(wait_for(|| capture.problem()).to_string().contains(complaint));
        grey.store(level, Ordering::SeqCst);
        assert_eq!(*wait_for(|| capture.poll().pop()).1.jpeg, jpeg(level));
        assert_eq!(capture.problem(), None);
    }
}

#[test]
fn a_camera_on_its_side_is_refused_until_it_is_turned() {
    let (url, _grey) = stream();
    let landscape = Intrinsics { width_px: 160, height_px: 96, ..INTRINSICS };
    let message = Capture::open(&url, &landscape).unwrap_err().to_string();
    assert!(message.contains("96 x 160, but the calibration is for 160 x 96") && message.contains("#rotate=90"));
    let mut capture = Capture::open(&format!("{url}#rotate=90"), &landscape).unwrap();
    capture.request(0, Region::whole(&landscape));
    let [x, y] = centre_px(&wait_for(|| capture.poll().pop()).1);
    assert!((x - (159.0 - 55.5)).hypot(y - 31.5) < 0.3);
}

#[test]
fn a_video_file_is_read_in_order_or_played() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("turn.avi");
    write_video(&path, &[40, 80, 120]);
    let video = VideoFile::open(&path, Some(&INTRINSICS)).unwrap();
    assert_eq!(video.frame_period(), Duration::from_millis(50));
    assert_eq!(video.map(|frame| (grey_of(&frame.unwrap()) + 5) / 10).collect::<Vec<_>>(), [4, 8, 12]);

    write_video(&path, &[90; 30]);
    let mut capture = Capture::open(path.to_str().unwrap(), &INTRINSICS).unwrap();
    assert!(grey_of(&next_frame(&mut capture)).abs_diff(90) < 5);
    assert!(wait_for(|| capture.problem()).to_string().contains("ended"));
}

#[test]
fn a_bad_source_is_named_with_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let name = |file: &str| folder.path().join(file).display().to_string();
    std::fs::write(name("text.mp4"), "not a video").unwrap();
    let hung = TcpListener::bind("127.0.0.1:0").unwrap();
    for (source, cause) in [
        (name("missing"), "does not exist"),
        (name("text.mp4"), "not a video"),
        (name(""), "not a video"),
        (name("text.mp4#rotate=45"), "rotation"),
        (name("text.mp4#rotate=45#focus=20"), "rotation"),
        (name("text.mp4#focus=near#rotate=90"), "whole number"),
        ("/dev/null".into(), "not a webcam"),
        (format!("http://{}/", hung.local_addr().unwrap()), "no stream"),
    ] {
        let message = Capture::open(&source, &INTRINSICS).unwrap_err().to_string();
        assert!(message.contains(&source) && message.contains(cause), "{message}");
    }
}
