//! Runs one instruction, with some lanes on, three bytes before a page that faults.

use std::arch::asm;

unsafe extern "C" {
    fn mmap(at: usize, len: usize, protection: i32, flags: i32, file: i32, offset: i64) -> usize;
    fn munmap(at: usize, len: usize) -> i32;
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let mask = (1_u64 << args[2].parse::<u32>().unwrap()) - 1;
    // SAFETY: only fresh pages are touched, and the program is built to use no vector register
    // but the first sixteen, and no mask register.
    unsafe {
        let end = mmap(0, 8192, 3, 0x22, -1, 0) + 4096;
        munmap(end, 4096);
        match args[1].as_str() {
            "load" => {
                asm!("kmovq k1, {}", "vmovdqu8 zmm31 {{k1}}, [{}]", in(reg) mask, in(reg) end - 3)
            }
            "store" => {
                asm!("kmovq k1, {}", "vmovdqu8 [{}] {{k1}}, zmm31", in(reg) mask, in(reg) end - 3)
            }
            "gather" => gather_by_a_high_register(),
            "broadcast" => broadcast_a_byte(),
            _ => asm!("vpermb zmm31, zmm31, zmm31"),
        }
    }
    println!("done");
}

fn gather_by_a_high_register() {
    let table: [u32; 32] = std::array::from_fn(|k| 100 + k as u32);
    let offsets: [u32; 16] = std::array::from_fn(|k| 15 - k as u32);
    let (mut gathered, mut kept) = ([0_u32; 16], [0_u32; 16]);
    // SAFETY: each access stays in its array.
    unsafe {
        asm!(
            "vmovdqu32 zmm27, [{offsets}]",
            "vmovdqu32 zmm1, [{table}]",
            "kxnorw k1, k0, k0",
            "vpgatherdd zmm0 {{k1}}, [{table} + 4 * zmm27 + 8]",
            "vmovdqu32 [{gathered}], zmm0",
            "vmovdqu32 [{kept}], zmm1",
            table = in(reg) &table,
            offsets = in(reg) &offsets,
            gathered = in(reg) &mut gathered,
            kept = in(reg) &mut kept,
            out("xmm0") _,
            out("xmm1") _,
        );
    }
    assert_eq!(gathered, offsets.map(|k| 102 + k));
    assert_eq!(kept, table[..16]);
}

fn broadcast_a_byte() {
    static SEVEN: u8 = 7;
    let mut bytes = [1_u8; 64];
    // SAFETY: each access stays in its variable.
    unsafe {
        asm!(
            "vmovdqu8 zmm25, [{bytes}]",
            "kmovq k1, {mask}",
            "vpbroadcastb zmm25 {{k1}}, [rip + {seven}]",
            "kshiftlq k1, k1, 1",
            "vpbroadcastb zmm25 {{k1}}, [{nine} + 1]",
            "vmovdqu8 [{bytes}], zmm25",
            bytes = in(reg) &mut bytes,
            mask = in(reg) 1_u64 << 62,
            seven = sym SEVEN,
            nine = in(reg) &[0_u8, 9],
        );
    }
    assert_eq!(bytes[61..], [1, 7, 9]);
}
